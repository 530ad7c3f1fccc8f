#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/metrics/bootstrap.hpp"

namespace lpcheck {

/// The conflict rate of an earlier result.
struct Baseline {
  std::string name;
  std::uint64_t steps = 0;
  std::uint64_t conflicting_steps = 0;
  std::optional<Range> interval;
  std::optional<std::string> where;
  /// Its responses did not fit its program.
  bool stale = false;
  /// Of its program. Each is empty if the result does not tell.
  std::vector<std::string> neurons;
  std::vector<std::string> declared_states;
  std::vector<std::string> used_states;
};

}  // namespace lpcheck
