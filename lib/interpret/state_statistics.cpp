#include "lib/interpret/state_statistics.hpp"

#include <fmt/format.h>

namespace lpcheck {

StateStatistics::StateStatistics(const Program& program) {
  const std::vector<std::string> states = program.variables();
  for (std::size_t s = 0; s < states.size(); ++s) {
    if (const auto centre = meta_number(program.meta, fmt::format("centre{}", s)))
      centres_[states[s]] = centre->to_double();
    if (const auto spread = meta_number(program.meta, fmt::format("spread{}", s)))
      spreads_[states[s]] = spread->to_double();
  }
}

std::optional<double> StateStatistics::find(const ByState& values, const std::string& state) {
  const auto found = values.find(state);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lpcheck
