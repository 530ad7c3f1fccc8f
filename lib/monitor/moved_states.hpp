#pragma once

#include <optional>
#include <vector>

#include "lib/monitor/reference.hpp"

namespace lpcheck {

/// How a state departs from what the other states lead one to expect of it. A robot that is told to run has every
/// state far from its mean, so the plain distance from the mean would name whatever the command drives.
struct MovedState {
  std::size_t state = 0;
  /// The mean departure, in the state's standard deviations.
  double shift = 0;
  /// The size of the departures over that of healthy ones, as root mean squares.
  double ratio = 1;
  /// Whether the mean accounts for most of that.
  bool is_steady = false;
  /// Its part of all the states' excess.
  double share = 0;
};

/// By state: whether it is an operator's command, going by its name or by how it held its value in the calibration.
std::vector<bool> find_commands(const Program& program, const std::optional<Reference>& reference);

/// Those that clearly moved, the furthest first, and no command. `steps` has a column for each state. Without a
/// reference the states are taken as independent, and without their means in the program none is found.
std::vector<MovedState> find_moved_states(const Program& program, const std::optional<Reference>& reference,
                                          const std::vector<std::vector<double>>& steps);

}  // namespace lpcheck
