// Each batch is fresh: the next few steps of several demonstrations, the starts of episodes that the teacher drives.
// A teacher left alone would load_sequence only the middle of the lane, so its actions are disturbed while the
// undisturbed ones are the targets, and the policy sees how to recover (Laskey and others, "DART", 2017). A recurrent
// policy keeps its memory through a demonstration. Those depend on the seed alone, so a checkpoint need not hold them.
//
// As in PPO, the shards of a batch depend on its size alone and are added in order, whatever the number of threads.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/train/augmentation.hpp"
#include "lib/train/experience.hpp"
#include "lib/train/training.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kStepsPerDemonstration = 40;
/// So many batches are under way and take turns, so that successive ones load_sequence different roads. Each sequence
/// of each is a lane, with a memory of its own.
constexpr std::size_t kInterleavedBatches = 16;
constexpr std::size_t kStepsPerDisturbance = 5;
/// As a share of the action's limit. Each demonstration draws its deviation from up to this.
constexpr double kStrongestDisturbance = 0.4;
constexpr std::size_t kTapeBytes = std::size_t{4} << 30U;

class Demonstration {
 public:
  Demonstration(const Task& task, std::uint64_t seed, std::uint64_t number)
      : task_(task),
        random_(training_episode_random(seed, number)),
        environment_(task.make()),
        deviation_(random_.uniform(0, kStrongestDisturbance * task.action_limit)),
        disturbance_(task.actions) {
    environment_->reset(random_);
  }

  [[nodiscard]] const Environment& environment() const { return *environment_; }
  [[nodiscard]] bool starts_episode() const { return steps_ == 0; }

  /// Gives what the teacher meant to do.
  std::vector<double> step() {
    std::vector<double> meant = environment_->demonstration();
    if (task_.discrete || meant.size() != task_.actions) refuse("{} has no teacher to imitate", task_.name);
    if (steps_++ % kStepsPerDisturbance == 0)
      std::ranges::generate(disturbance_, [&] { return deviation_ * random_.normal(); });
    std::vector<double> done(meant.size());
    std::ranges::transform(meant, disturbance_, done.begin(), std::plus());
    if (const auto outcome = environment_->step(task_.action_for(done)); outcome.terminated || outcome.truncated) {
      environment_->reset(random_);
      steps_ = 0;
    }
    return meant;
  }

 private:
  const Task& task_;
  Random random_;
  std::unique_ptr<Environment> environment_;
  double deviation_;
  std::vector<double> disturbance_;
  std::size_t steps_ = 0;
};

Policy initial_policy(const Task& task, const TrainingSettings& settings) {
  Random random(settings.seed, std::uint64_t{1} << 61U);
  return task.camera ? make_camera_policy(settings.architecture, task.camera->height, task.camera->width, task.actions,
                                          settings.sizes, random)
                     : make_policy(settings.architecture, task.observations, task.actions, settings.sizes, random);
}

class Imitator {
 public:
  Imitator(const Task& task, const TrainingSettings& settings, TrainingState& state)
      : task_(task),
        settings_(settings),
        state_(state),
        policy_(initial_policy(task, settings)),
        adam_(optimiser_for(state, "actor", policy_.graph)),
        iteration_(state_entry(state, "iteration", {0})[0]),
        memories_(
            state_entry(state, "memories",
                        std::vector<double>(kInterleavedBatches * settings.environments * policy_.graph.memory()))) {
    // A tape for large images takes gigabytes, so shards are then narrower, and take turns on fewer tapes.
    std::size_t sequence_bytes = 0;
    for (const GraphNode& node : policy_.graph.nodes())
      sequence_bytes += 2 * sizeof(float) * node.width * settings.horizon;
    const std::size_t width = std::gcd(settings.environments, 32 * sequence_bytes <= kTapeBytes ? 16U : 8U);
    shards_.resize(settings.environments / width);
    const std::size_t tapes = std::min({shards_.size(), thread_count(), kTapeBytes / (width * sequence_bytes)});
    while (tapes_.size() < std::max<std::size_t>(tapes, 1))
      tapes_.emplace_back(policy_.graph, std::span(&policy_.action, 1), width, settings.horizon).skip_pixel_gradients();
  }

  Policy run(const TrainingObserver& observe) && {
    for (auto done = static_cast<std::uint64_t>(iteration_); done < settings_.iterations();) {
      parallel_for(tapes_.size(), [&](std::size_t t) {
        for (std::size_t s = t; s < shards_.size(); s += tapes_.size()) differentiate(tapes_[t], done, s);
      });
      std::vector<double> gradient(adam_.weights().size());
      double loss = 0;
      for (const ShardResult& shard : shards_) {
        std::ranges::transform(shard.gradient, gradient, gradient.begin(), std::plus());
        loss += shard.loss;
      }
      adam_.step(gradient, settings_.rate_at(done), settings_.gradient_clip);
      iteration_ = static_cast<double>(++done);
      if (observe)
        observe({done * settings_.batch(), settings_.iterations() * settings_.batch(), {}, std::sqrt(loss)}, state_);
    }
    // These are the weights that the tapes ran, and a file holds them in half the space.
    std::ranges::transform(adam_.weights(), policy_.graph.weights().begin(),
                           [](double weight) { return static_cast<float>(weight); });
    policy_.environment = task_.name;
    policy_.provenance = provenance_of(task_, settings_);
    return std::move(policy_);
  }

 private:
  struct ShardResult {
    std::vector<float> gradient;
    double loss = 0;
  };

  [[nodiscard]] std::span<double> lane_memory(std::size_t lane) const {
    return memories_.subspan(lane * policy_.graph.memory(), policy_.graph.memory());
  }

  /// Puts a lane's next steps on the tape, and gives the teacher's actions. The lanes start afresh in turn.
  std::vector<std::vector<double>> load_sequence(Tape<float>& tape, std::uint64_t turn, std::size_t lane,
                                                 Random& random) const {
    const std::size_t turns_each = std::max<std::size_t>(kStepsPerDemonstration / settings_.horizon, 1);
    Demonstration demonstration(task_, settings_.seed,
                                (turn + lane) / turns_each * kInterleavedBatches * settings_.environments + lane);
    for (std::size_t past = (turn + lane) % turns_each * settings_.horizon; past > 0; --past) demonstration.step();
    const std::size_t sequence = lane % tape.batch();
    if (demonstration.starts_episode()) std::ranges::fill(lane_memory(lane), 0);
    put(tape.values(Graph::kMemoryNode), sequence, lane_memory(lane));
    const Augmentation augmentation = Augmentation::draw(random);
    std::vector<std::vector<double>> targets;
    for (std::size_t step = 0; step < settings_.horizon; ++step) {
      std::vector<double> observation = demonstration.environment().observation();
      task_.require_declared_size(observation);
      if (task_.camera) augmentation.apply(observation);
      put(tape.values(Graph::kInputNode, step), sequence, observation);
      tape.set_fresh(step, sequence, demonstration.starts_episode());
      targets.push_back(demonstration.step());
    }
    return targets;
  }

  void differentiate(Tape<float>& tape, std::uint64_t batch, std::size_t shard) {
    Random random(settings_.seed, (batch * shards_.size() + shard) | std::uint64_t{1} << 62U);
    const std::size_t first_lane = batch % kInterleavedBatches * settings_.environments + shard * tape.batch();
    std::vector<std::vector<std::vector<double>>> targets;
    for (std::size_t s = 0; s < tape.batch(); ++s)
      targets.push_back(load_sequence(tape, batch / kInterleavedBatches, first_lane + s, random));
    std::ranges::copy(adam_.weights(), tape.weights().begin());
    tape.drop_out(static_cast<std::uint32_t>(random.below(UINT32_MAX)));
    tape.forward();
    tape.clear_gradients();

    const double weight = 1 / static_cast<double>(settings_.batch() * task_.actions);
    double loss = 0;
    std::vector<double> slopes(task_.actions);
    for (std::size_t s = 0; s < tape.batch(); ++s) {
      for (std::size_t step = 0; step < settings_.horizon; ++step) {
        take(tape.values(policy_.action, step), s, slopes);
        for (std::size_t a = 0; a < slopes.size(); ++a) {
          const double error = slopes[a] - targets[s][step][a];
          loss += weight * error * error;
          slopes[a] = 2 * weight * error;
        }
        put(tape.gradients(policy_.action, step), s, slopes);
      }
      take(tape.values(policy_.graph.next_memory(), settings_.horizon - 1), s, lane_memory(first_lane + s));
    }
    tape.backward();
    shards_[shard] = {{tape.weight_gradients().begin(), tape.weight_gradients().end()}, loss};
  }

  const Task& task_;
  const TrainingSettings& settings_;
  TrainingState& state_;
  Policy policy_;
  Adam adam_;
  double& iteration_;
  std::span<double> memories_;
  std::vector<Tape<float>> tapes_;
  std::vector<ShardResult> shards_;
};

}  // namespace

Policy train_by_imitation(const Task& task, const TrainingSettings& settings, TrainingState state,
                          const TrainingObserver& observe) {
  settings.validate();
  return Imitator(task, settings, state).run(observe);
}

}  // namespace lpcheck
