#include "lib/train/settings.hpp"

#include <algorithm>

#include "lib/env/environment.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

namespace {

constexpr NetworkSizes kCheetahSizes{256, 20, 10, 4, 5, 6, 4};
constexpr NetworkSizes kDrivingSizes{0, 20, 8, 4, 5, 6, 4};

TrainingSettings our_settings(const std::string& task) {
  if (task == "cartpole") return {.discount = 0.98, .normalise_inputs = true};
  // A user's robot is more like this task than like any other of ours.
  if (task == "halfcheetah" || !is_bundled_task(task)) {
    return {.sizes = kCheetahSizes,
            .steps = 2000000,
            .horizon = 240,
            .sequence = 5,
            .minibatches = 12,
            .epochs = 8,
            .critic_width = 128,
            .learning_rate = 8e-4,
            .ncp_rate_factor = 3,
            .discount = 0.98,
            .gae_lambda = 0.92,
            .normalise_inputs = true,
            .log_deviation = -1};
  }
  if (task == "driving") {
    return {.method = TrainingSettings::Method::kImitation,
            .sizes = kDrivingSizes,
            .steps = 80000,
            .horizon = 5,
            .learning_rate = 1e-3,
            .ncp_rate_factor = 1};
  }
  return {};
}

TrainingSettings published_settings(const std::string& task) {
  if (task == "pendulum") {
    return {.steps = 1000000,
            .environments = 2,
            .horizon = 256,
            .sequence = 16,
            .minibatches = 8,
            .epochs = 6,
            .learning_rate = 3e-4,
            .ncp_rate_factor = 1,
            .decay = false,
            .clip = 0.3,
            .kl_weight = 0.2,
            .value_clip = 10,
            .gradient_clip = 0,
            .normalise_rewards = false};
  }
  if (task == "halfcheetah") {
    return {.sizes = kCheetahSizes,
            .steps = 12000000,
            .horizon = 4096,
            .sequence = 16,
            .minibatches = 16,
            .epochs = 32,
            .critic_width = 256,
            .learning_rate = 3e-4,
            .ncp_rate_factor = 1,
            .decay = false,
            .discount = 0.99,
            .kl_weight = 1,
            .normalise_rewards = false};
  }
  if (task != "driving") refuse("the paper has no settings for {}", task);
  return {.method = TrainingSettings::Method::kImitation,
          .sizes = kDrivingSizes,
          .steps = 640000,
          .environments = 64,
          .horizon = 10,
          .learning_rate = 1e-3,
          .ncp_rate_factor = 1,
          .decay = false,
          .gradient_clip = 0};
}

}  // namespace

TrainingSettings TrainingSettings::preset(const std::string& name, const std::string& task) {
  if (name != "default" && name != "paper") refuse("unknown preset {}; there are default and paper", quote(name));
  return name == "paper" ? published_settings(task) : our_settings(task);
}

void TrainingSettings::validate() const {
  if (std::min({steps, environments, horizon, sequence, minibatches, epochs}) == 0)
    refuse("the numbers of steps, environments, minibatches and epochs must be at least 1");
  if (conflict_weight < 0) refuse("the weight of the conflict penalty must not be negative");
  if (conflict_weight > 0 && method != Method::kPpo)
    refuse("the conflict penalty is for tasks that are trained with PPO");
  if (!(learning_rate > 0)) refuse("the learning rate must be above 0");
}

std::map<std::string, std::string> TrainingSettings::described() const {
  const auto text = [](auto value) { return fmt::format("{}", value); };
  std::map<std::string, std::string> settings{
      {"architecture", architecture},
      {"sizes", fmt::format("features {}, inter {}, neurons {}", sizes.features, sizes.inter, sizes.neurons)},
      {"wiring", fmt::format("{},{},{},{}", sizes.sensory_fanout, sizes.inter_fanout, sizes.recurrent_synapses,
                             sizes.motor_fanin)},
      {"seed", text(seed)},
      {"steps", text(steps)},
      {"learning_rate", text(first_rate()) + (decay ? ", decaying" : "")}};
  if (method == Method::kImitation) {
    settings.insert({{"method", "imitation"},
                     {"batch", fmt::format("{} sequences of {} steps", environments, horizon)},
                     {"clips", fmt::format("gradient {}", gradient_clip)}});
    return settings;
  }
  settings.insert(
      {{"batch", fmt::format("{} environments of {} steps, in sequences of {}", environments, horizon, sequence)},
       {"updates", fmt::format("{} epochs of {} minibatches", epochs, minibatches)},
       {"critic_width", text(critic_width)},
       {"discount", text(discount)},
       {"gae_lambda", text(gae_lambda)},
       {"clips", fmt::format("ratio {}, value {}, gradient {}", clip, value_clip, gradient_clip)},
       {"kl_weight", text(kl_weight)},
       {"normalise", fmt::format("rewards {}, inputs {}", normalise_rewards, normalise_inputs)}});
  if (conflict_weight != 0) settings["conflict_weight"] = text(conflict_weight);
  if (log_deviation != 0) settings["log_deviation"] = text(log_deviation);
  return settings;
}

}  // namespace lpcheck
