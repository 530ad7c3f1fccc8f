#include <gmock/gmock.h>

#include "grammar/policy_codec.hpp"
#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "lib/train/augmentation.hpp"
#include "lib/train/exploration.hpp"
#include "lib/train/rollout.hpp"
#include "lib/train/training.hpp"

namespace lpcheck::test {
namespace {

/// A user's own environment: a sign is shown once, and must be repeated two steps later.
class Recall : public Environment {
 public:
  void reset(Random& random) override {
    sign_ = random.uniform() < 0.5 ? -1 : 1;
    step_ = 0;
  }
  StepResult step(std::span<const double> action) override {
    const bool last = ++step_ == 3;
    return {last ? action[0] * sign_ : 0, last};
  }
  [[nodiscard]] std::vector<double> state() const override { return {step_ == 0 ? sign_ : 0}; }

 private:
  double sign_ = 0;
  int step_ = 0;
};

double recall_return(const std::string& architecture) {
  const Task task{"recall", {"cue"}, 1, 1, false, 1, [] { return std::make_unique<Recall>(); }};
  const Policy policy = train_ppo(task, {.architecture = architecture,
                                         .steps = 8000,
                                         .horizon = 20,
                                         .minibatches = 2,
                                         .epochs = 5,
                                         .critic_width = 8,
                                         .learning_rate = 0.02});
  double mean = 0;
  for (const double value : episode_returns(policy, task, {.episodes = 200})) mean += value / 200;
  return mean;
}

TEST(Training, OnlyAMemorySolvesATaskThatNeedsOne) {
  EXPECT_GT(recall_return("gru"), 0.9);
  EXPECT_LT(recall_return("fc"), 0.3);
}

TEST(Training, ResumesInTheMiddleOfEpisodesToTheSameWeights) {
  for (const char* name : {"pendulum", "cartpole"}) {
    const TrainingSettings settings{.architecture = "lstm",
                                    .steps = 480,
                                    .environments = 4,
                                    .horizon = 30,
                                    .minibatches = 2,
                                    .epochs = 2,
                                    .critic_width = 8,
                                    .kl_weight = 0.2,
                                    .normalise_inputs = true};
    std::string halfway;
    const Policy whole =
        train_ppo(find_task(name), settings, {}, [&](const TrainingProgress& progress, const TrainingState& state) {
          if (progress.steps == 240) halfway = encode_checkpoint({name, {}, state});
        });
    int batches = 0;
    const Policy resumed = train_ppo(find_task(name), settings, decode_checkpoint(halfway, "checkpoint").state,
                                     [&](const auto&...) { ++batches; });
    EXPECT_TRUE(encode_policy(whole) == encode_policy(resumed));
    EXPECT_EQ(batches, 2);
  }
}

TEST(Training, ImitationResumesInTheMiddleOfLessonsToTheSameWeights) {
  const Task task = make_task("driving", {.camera = "8x8"});
  TrainingSettings settings = TrainingSettings::preset("default", "driving");
  settings.architecture = "gru";
  settings.environments = 1;
  settings.horizon = 2;
  settings.steps = 36;
  TrainingState stored;
  const Policy whole = train_policy(task, settings, {}, [&](const TrainingProgress& progress, const auto& state) {
    if (progress.steps == 32) stored = state;
  });
  EXPECT_TRUE(encode_policy(whole) == encode_policy(train_policy(task, settings, stored)));
  std::ranges::fill(stored.at("memories"), 0);
  EXPECT_FALSE(encode_policy(whole) == encode_policy(train_policy(task, settings, stored)));
}

TEST(Training, ImitationNeedsATeacher) {
  EXPECT_THROW(train_policy(find_task("pendulum"), {.method = TrainingSettings::Method::kImitation, .horizon = 1}),
               InputError);
}

TEST(Training, EachAugmentationDoesWhatItsNameSays) {
  const auto changed = [](const Augmentation& augmentation) {
    std::vector<double> image{1, -0.6, -1, -0.2, -0.2, -0.2};  // intensities 1, 0.2, 0 and 0.4, 0.4, 0.4
    augmentation.apply(image);
    for (double& value : image) value = (value + 1) / 2;
    return image;
  };
  const auto near = [](const std::vector<double>& values) {
    return testing::Pointwise(testing::DoubleNear(1e-9), values);
  };
  EXPECT_THAT(changed({1, 1, 1, 1}), near({1, 0.2, 0, 0.4, 0.4, 0.4}));
  EXPECT_THAT(changed({2, 1, 1, 1}), near({1, 0.04, 0, 0.16, 0.16, 0.16}));
  EXPECT_THAT(changed({1, 1.5, 1, 1}), near({1, 0.3, 0, 0.6, 0.6, 0.6}));
  EXPECT_THAT(changed({1, 1, 0, 1}), near(std::vector(6, 0.4082)));
  EXPECT_THAT(changed({1, 1, 1, 0}), near({0.4164, 0.4164, 0.4164, 0.4, 0.4, 0.4}));
}

TEST(Training, ExplorationSlopesPassFiniteDifferences) {
  for (const std::size_t deviations : {0U, 2U}) {
    std::vector<double> point{0.3, -0.8, 0.1, -0.4};
    const std::vector<double> before{0.5, 0.2, -0.3, 0.2};
    const auto objective = [&](std::vector<double>& slopes) {
      const Exploration now(std::span<double>(point).subspan(2, deviations));
      const Exploration::Slopes into{std::span(slopes).first(2), std::span(slopes).subspan(2), 1};
      return now.log_probability(std::span(point).first(2), std::vector{1.0, 0.25}, &into) +
             now.divergence(std::span(point).first(2), Exploration(std::span(before).subspan(2, deviations)),
                            std::span(before).first(2), into);
    };
    std::vector<double> slopes(4);
    std::vector<double> unused(4);
    const double base = objective(slopes);
    for (std::size_t i = 0; i < point.size(); ++i) {
      point[i] += 1e-7;
      EXPECT_NEAR((objective(unused) - base) / 1e-7, slopes[i], 1e-5);
      point[i] -= 1e-7;
    }
  }
}

TEST(Training, SilencingANeuronReachesEveryStepOfTheSolver) {
  Random random(0);
  const Policy policy = make_policy("ncp", 3, 1, {}, random);
  const std::vector<Silenced> all{{0, 0.1}, {1, 0.1}, {2, 0.1}, {3, 0.1}};
  Actor actor(policy, 2, all);
  actor.observe(0, std::vector{1.0, 1.0, 1.0});
  actor.observe(1, std::vector{-1.0, 0.0, 2.0});
  actor.step();
  actor.step();
  // The motor neuron hears only the command neurons, so it can no longer depend on the observation.
  EXPECT_EQ(actor.output(0), actor.output(1));
  EXPECT_NE(actor.memory(0), actor.memory(1));
}

TEST(Training, RefusesEveryTruncationOfAPolicy) {
  Random random(0);
  const std::string bytes = encode_policy(make_policy("fc", 1, 1, {.inter = 2, .neurons = 1}, random));
  EXPECT_TRUE(encode_policy(decode_policy(bytes, "a.policy")) == bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(decode_policy(bytes.substr(0, size), "a.policy"), InputError);
}

}  // namespace
}  // namespace lpcheck::test
