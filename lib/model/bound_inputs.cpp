#include "lib/model/bound_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

const Task* known_task(const Policy& policy) {
  return is_bundled_task(policy.environment) ? &find_task(policy.environment) : nullptr;
}

bool sees_images(const Policy& policy) {
  const Task* task = known_task(policy);
  return task != nullptr && task->camera;
}

BoundPolicy acting_policy(const PolicyFile& file) {
  const Task* task = known_task(file.policy);
  const bool is_clipped = task != nullptr && !task->discrete && file.policy.is_clipped_by_task && !file.rules;
  return {.policy = &file.policy,
          .task = task,
          .action_limit = is_clipped ? std::optional(task->action_limit) : std::nullopt,
          .arithmetic = file.binding.arithmetic.value_or(Arithmetic::kRuntime)};
}

std::vector<std::string> numbered_names(std::string_view prefix, std::size_t count) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < count; ++i) names.push_back(fmt::format("{}{}", prefix, i));
  return names;
}

std::vector<std::optional<std::size_t>> layer_positions(const ProgramFile& file, const Binding& binding) {
  const std::vector<std::string> own = file.program.neuron_names();
  const std::vector<std::string> neurons = numbered_names("z", binding.neurons);
  const std::vector<std::string> actions = numbered_names("a", binding.action_width);
  std::vector<std::optional<std::size_t>> positions;
  for (const std::string& name : own) {
    if (const auto found = std::ranges::find(neurons, name); found != neurons.end()) {
      positions.emplace_back(found - neurons.begin());
    } else if (std::ranges::count(actions, name) > 0) {
      positions.emplace_back();
    }
  }
  if (positions.size() == own.size()) return positions;
  if (own.size() != binding.neurons) {
    refuse("{} has the neurons {}, but layer {} of {} has {}; name the layer that it was extracted from with --layer",
           file.name, abridge(own), quote(binding.layer), binding.policy, abridge(neurons));
  }
  positions.clear();
  for (std::size_t n = 0; n < own.size(); ++n) positions.emplace_back(n);
  return positions;
}

}  // namespace lpcheck
