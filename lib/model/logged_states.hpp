#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/network/enclosure.hpp"
#include "lib/network/outputs.hpp"
#include "lib/trace/trace.hpp"

/// Where the robot has been. Distances are in standard deviations, in the state that differs most.
namespace lpcheck {

/// Of each state, over all steps.
std::vector<double> deviations_in(const Trace& log, const std::vector<std::string>& states);

struct LoggedStates {
  Rows states;
  /// As `log.csv:12`.
  std::vector<std::string> places;
};
/// Every step's. It is an InputError if they would take more than a gigabyte or so.
LoggedStates states_in(std::span<const Trace> logs, const std::vector<std::string>& states);

struct NearestStep {
  std::string place;
  /// Infinite if it differs from every step in a state that never varies.
  double distance = kInfinity;
};
/// For each point, in one pass and constant memory. The deviations are those of the first log.
std::vector<NearestStep> nearest_steps(std::span<const Trace> logs, const std::vector<std::string>& states,
                                       const Rows& points);

}  // namespace lpcheck
