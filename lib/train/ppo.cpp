// A recurrent policy is trained on short sequences, each starting from the memory that it had when the steps were
// taken; a feed-forward one on sequences of a single step. A minibatch is cut into a number of shards that depends on
// its size alone, and their gradients are added in order, so the number of threads cannot change the result.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/train/critic_trainer.hpp"
#include "lib/train/rule_targets.hpp"
#include "lib/train/training.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kStepsPerShard = 160;
constexpr double kTargetDivergence = 0.01;

struct Shard {
  Tape<float> actor;
  std::vector<double> deviation_gradients;
  double divergence = 0;
};

struct ConflictPenalty {
  RuleTargets targets;
  /// The first of the steps that they were fitted to.
  const Transition* first;
  double weight;
};

class Trainer {
 public:
  Trainer(const Task& task, const TrainingSettings& settings, TrainingState& state, Random random)
      : settings_(settings),
        state_(state),
        policy_(make_policy(settings.architecture, task.observations, task.actions, settings.sizes, random,
                            SynapseForm::kFused)),
        critic_(make_critic(task.observations, settings.critic_width, random)),
        actor_adam_(optimiser_for(state, "actor", policy_.graph,
                                  std::vector(task.discrete ? 0 : task.actions, settings.log_deviation))),
        critic_adam_(optimiser_for(state, "critic", critic_)),
        collector_(task, settings, policy_, critic_, state),
        length_(policy_.graph.is_recurrent() ? settings.sequence : 1),
        iteration_(state_entry(state, "iteration", {0})[0]),
        kl_weight_(state_entry(state, "kl_weight", {settings.kl_weight})[0]),
        input_moments_(state_entry(state, "inputs", std::vector<double>(3 * task.observations))) {
    if (settings.horizon % length_ != 0 || settings.batch() / length_ % settings.minibatches != 0) {
      refuse("a batch must divide into whole sequences, and those into whole minibatches");
    }
    trees_.alpha = task.ccp_alpha.value_or(trees_.alpha);
    const std::size_t sequences = settings.batch() / length_ / settings.minibatches;
    const std::size_t count =
        std::clamp<std::size_t>(sequences * length_ / kStepsPerShard, 1, std::min<std::size_t>(8, sequences));
    std::vector<std::size_t> shares;
    for (std::size_t s = 0; s < count; ++s)
      shards_.push_back({{policy_.graph, {&policy_.action, 1}, shares.emplace_back((sequences + s) / count), length_}});
    critic_trainer_.emplace(critic_, critic_adam_, settings, shares, length_);
  }

  /// Gives the actor's weights.
  std::vector<double> run(const TrainingObserver& observe) && {
    for (auto done = static_cast<std::uint64_t>(iteration_); done < settings_.iterations();) {
      Random random(settings_.seed, done | std::uint64_t{1} << 62U);
      const Exploration exploration(log_deviations());
      const Experience experience = collector_.collect(actor_weights(), critic_adam_.weights(), exploration, random);
      fit_rules(experience, static_cast<double>(done) / static_cast<double>(settings_.iterations()));
      learn(experience, exploration, settings_.rate_at(done), random);
      if (settings_.normalise_inputs) update_normalisers(experience);
      iteration_ = static_cast<double>(++done);

      TrainingProgress progress{done * settings_.batch(), settings_.iterations() * settings_.batch()};
      const std::vector<double>& returns = experience.returns;
      if (!returns.empty())
        progress.mean_return =
            std::accumulate(returns.begin(), returns.end(), 0.0) / static_cast<double>(returns.size());
      if (observe) observe(progress, state_);
    }
    return {actor_weights().begin(), actor_weights().end()};
  }

 private:
  [[nodiscard]] std::span<double> actor_weights() const {
    return actor_adam_.weights().first(policy_.graph.weights().size());
  }
  [[nodiscard]] std::span<double> log_deviations() const {
    return actor_adam_.weights().subspan(policy_.graph.weights().size());
  }

  void update_normalisers(const Experience& experience) {
    for (std::size_t i = 0; i < policy_.graph.inputs(); ++i) {
      const StoredMoments moments{input_moments_.subspan(3 * i, 3)};
      for (const Transition& transition : experience.transitions) moments.add(transition.observation[i]);
      for (const auto& [graph, weights] :
           {std::pair(&policy_.graph, actor_weights()), std::pair(&critic_, critic_adam_.weights())}) {
        weights[graph->parameter(kInputMean).offset + i] = moments.get().mean;
        weights[graph->parameter(kInputScale).offset + i] = 1 / moments.get().scale();
      }
    }
  }

  /// The rules are fitted to each batch anew, so a checkpoint needs none of them.
  void fit_rules(const Experience& experience, double progress) {
    const double weight = settings_.conflict_weight * std::clamp(4 * progress - 1, 0.0, 1.0);
    penalty_.reset();
    if (weight == 0) return;
    Rows states;
    Rows responses;
    for (const Transition& transition : experience.transitions) {
      states.push_back(transition.state);
      responses.push_back(transition.responses);
    }
    penalty_ = {RuleTargets(states, responses, trees_), experience.transitions.data(), weight};
  }

  void add_conflict_slopes(Tape<float>& tape, const Transition& taken, std::size_t sequence, std::size_t step,
                           double weight) const {
    if (!penalty_) return;
    const auto row = static_cast<std::size_t>(&taken - penalty_->first);
    for (std::size_t n = 0; n < policy_.layer().neurons.size(); ++n) {
      const Slot slot = policy_.layer().neurons[n].back();
      const std::size_t at = slot.index * tape.batch() + sequence;
      tape.gradients(slot.node, step)[at] += static_cast<float>(
          weight * penalty_->weight * penalty_->targets.slope(row, n, tape.values(slot.node, step)[at]));
    }
  }

  void learn(const Experience& experience, const Exploration& earlier, double rate, Random& random) {
    std::vector<const Transition*> starts;
    for (std::size_t i = 0; i < experience.transitions.size(); i += length_)
      starts.push_back(&experience.transitions[i]);
    std::vector<std::vector<const Transition*>> orders(settings_.epochs);
    std::vector<Minibatch> minibatches;
    const std::size_t size = starts.size() / settings_.minibatches;
    for (std::vector<const Transition*>& order : orders) {
      random.shuffle(starts);
      order = starts;
      for (std::size_t begin = 0; begin < order.size(); begin += size) minibatches.emplace_back(&order[begin], size);
    }
    // Neither network needs the other until the next batch. While both learn, each keeps its weights in one core's
    // cache, and the threads need not meet after each minibatch.
    const std::array<std::function<void()>, 2> learners{[&] { critic_trainer_->learn(experience, minibatches, rate); },
                                                        [&] { learn_actor(minibatches, earlier, rate); }};
    parallel_for(learners.size(), [&](std::size_t i) { run_isolated(learners.at(i)); });
  }

  void learn_actor(std::span<const Minibatch> minibatches, const Exploration& earlier, double rate) {
    // The mean over the last epoch.
    double divergence = 0;
    for (std::size_t m = 0; m < minibatches.size(); ++m) {
      if (m % settings_.minibatches == 0) divergence = 0;
      divergence += update_actor(minibatches[m], earlier, rate) / static_cast<double>(settings_.minibatches);
    }
    kl_weight_ *= divergence > 2 * kTargetDivergence ? 1.5 : divergence < kTargetDivergence / 2 ? 0.5 : 1;
  }

  /// One step of the actor's optimiser. Gives the mean divergence from the policy that gathered the experience.
  double update_actor(Minibatch sequences, const Exploration& earlier, double rate) {
    RunningMoments advantages;
    for (const Transition* first : sequences) {
      for (const Transition& transition : std::span(first, length_)) advantages.add(transition.advantage);
    }
    const Exploration exploration(log_deviations());
    const double weight = 1 / static_cast<double>(sequences.size() * length_);
    parallel_for(shards_.size(), [&](std::size_t s) {
      std::size_t begin = 0;
      for (std::size_t before = 0; before < s; ++before) begin += shards_[before].actor.batch();
      const auto own = sequences.subspan(begin, shards_[s].actor.batch());
      differentiate_actor(shards_[s], own, {exploration, earlier, advantages.mean, advantages.scale(), weight});
    });
    std::vector<double> actor(actor_adam_.weights().size());
    double divergence = 0;
    for (const Shard& shard : shards_) {
      const auto add = [](const auto& part, double* total) {
        std::transform(part.begin(), part.end(), total, total, std::plus());
      };
      add(shard.actor.weight_gradients(), actor.data());
      add(shard.deviation_gradients, actor.data() + actor_weights().size());
      divergence += shard.divergence * weight;
    }
    actor_adam_.step(actor, rate, settings_.gradient_clip);
    return divergence;
  }

  struct Objective {
    const Exploration& now;
    const Exploration& earlier;
    double mean_advantage;
    double advantage_deviation;
    double weight;  ///< of one step in the minibatch's mean
  };

  void differentiate_actor(Shard& shard, Minibatch sequences, const Objective& objective) const {
    Tape<float>& tape = shard.actor;
    std::ranges::copy(actor_weights(), tape.weights().begin());
    for (std::size_t s = 0; s < sequences.size(); ++s) {
      put(tape.values(Graph::kMemoryNode), s, sequences[s]->memory);
      for (std::size_t step = 0; step < length_; ++step) {
        put(tape.values(Graph::kInputNode, step), s, sequences[s][step].observation);
        tape.set_fresh(step, s, sequences[s][step].starts_episode);
      }
    }
    tape.forward();
    tape.clear_gradients();
    shard.deviation_gradients.assign(log_deviations().size(), 0);
    shard.divergence = 0;
    std::vector<double> outputs(policy_.graph.width(policy_.action));
    std::vector<double> output_gradients(outputs.size());
    for (std::size_t i = 0; i < sequences.size() * length_; ++i) {
      const std::size_t s = i % sequences.size();
      const std::size_t step = i / sequences.size();
      const Transition& taken = sequences[s][step];
      take(tape.values(policy_.action, step), s, outputs);
      std::ranges::fill(output_gradients, 0);
      const double advantage = (taken.advantage - objective.mean_advantage) / objective.advantage_deviation;
      const double ratio = std::exp(objective.now.log_probability(outputs, taken.action) - taken.log_probability);
      Exploration::Slopes slopes{output_gradients, shard.deviation_gradients, -advantage * ratio * objective.weight};
      const bool clipped = advantage > 0 ? ratio > 1 + settings_.clip : ratio < 1 - settings_.clip;
      if (!clipped) objective.now.log_probability(outputs, taken.action, &slopes);
      slopes.factor = kl_weight_ * objective.weight;
      if (kl_weight_ > 0)
        shard.divergence += objective.now.divergence(outputs, objective.earlier, taken.outputs, slopes);
      put(tape.gradients(policy_.action, step), s, output_gradients);
      add_conflict_slopes(tape, taken, s, step, objective.weight);
    }
    tape.backward();
  }

  const TrainingSettings& settings_;
  TrainingState& state_;
  Policy policy_;
  Graph critic_;
  Adam actor_adam_;
  Adam critic_adam_;
  Collector collector_;
  std::size_t length_;
  double& iteration_;
  double& kl_weight_;
  std::span<double> input_moments_;
  std::vector<Shard> shards_;
  std::optional<CriticTrainer> critic_trainer_;
  TreeOptions trees_;
  std::optional<ConflictPenalty> penalty_;
};

}  // namespace

Policy train_ppo(const Task& task, const TrainingSettings& settings, TrainingState state,
                 const TrainingObserver& observe) {
  settings.validate();
  Random random(settings.seed, std::uint64_t{1} << 61U);
  const std::vector<double> weights = Trainer(task, settings, state, random).run(observe);
  Policy policy = make_policy(settings.architecture, task.observations, task.actions, settings.sizes, random);
  std::ranges::copy(weights, policy.graph.weights().begin());
  policy.environment = task.name;
  policy.provenance = provenance_of(task, settings);
  return policy;
}

}  // namespace lpcheck
