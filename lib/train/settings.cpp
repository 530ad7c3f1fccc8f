#include "lib/train/settings.hpp"

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

TrainingSettings TrainingSettings::preset(const std::string& name, const std::string& task) {
  if (name == "paper") {
    if (task != "pendulum") refuse("the paper has no settings for {}", task);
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
  if (name != "default") refuse("unknown preset {}; there are default and paper", quote(name));
  if (task == "cartpole") return {.discount = 0.98, .normalise_inputs = true};
  return {};
}

std::map<std::string, std::string> TrainingSettings::described() const {
  const auto text = [](auto value) { return fmt::format("{}", value); };
  return {{"architecture", architecture},
          {"sizes", fmt::format("features {}, inter {}, neurons {}", sizes.features, sizes.inter, sizes.neurons)},
          {"wiring", fmt::format("{},{},{},{}", sizes.sensory_fanout, sizes.inter_fanout, sizes.recurrent_synapses,
                                 sizes.motor_fanin)},
          {"seed", text(seed)},
          {"steps", text(steps)},
          {"batch", fmt::format("{} environments of {} steps, in sequences of {}", environments, horizon, sequence)},
          {"updates", fmt::format("{} epochs of {} minibatches", epochs, minibatches)},
          {"critic_width", text(critic_width)},
          {"learning_rate", text(first_rate()) + (decay ? ", decaying" : "")},
          {"discount", text(discount)},
          {"gae_lambda", text(gae_lambda)},
          {"clips", fmt::format("ratio {}, value {}, gradient {}", clip, value_clip, gradient_clip)},
          {"kl_weight", text(kl_weight)},
          {"normalise", fmt::format("rewards {}, inputs {}", normalise_rewards, normalise_inputs)}};
}

}  // namespace lpcheck
