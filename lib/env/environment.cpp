#include "lib/env/environment.hpp"

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::vector<double> Task::action_for(std::vector<double> output) const {
  if (std::ranges::any_of(output, [](double value) { return std::isnan(value); })) refuse("the policy's action is NaN");
  if (discrete && output.size() == actions)
    return {static_cast<double>(std::ranges::max_element(output) - output.begin())};
  if (output.size() != (discrete ? 1 : actions))
    refuse("the policy has {}, but {} needs {}", counted(output.size(), "output"), name, actions);
  if (discrete && (output[0] != std::floor(output[0]) || output[0] < 0 || output[0] >= static_cast<double>(actions))) {
    refuse("the policy's output {} is not one of the {} choices of {}", output[0], actions, name);
  }
  for (std::size_t a = 0; !discrete && a < actions; ++a)
    output[a] = std::clamp(output[a], limits_of(a).first, limits_of(a).second);
  return output;
}

void Task::require_declared_size(std::span<const double> observation) const {
  if (observation.size() != observations) refuse("{} gave an observation of another size than it declares", name);
}

}  // namespace lpcheck
