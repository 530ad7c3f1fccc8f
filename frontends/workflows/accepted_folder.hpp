#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/binder.hpp"
#include "lib/comparison/behaviour.hpp"

namespace lpcheck {

inline constexpr const char* kUsualAcceptedFolder = "accepted";

/// What a policy earned in a few episodes. If it earns less there later, the environment has changed.
struct SimulatedReturns {
  std::string environment;
  std::uint64_t seed = 0;
  std::vector<double> returns;
};

/// The reference that `run` holds a policy against.
struct AcceptedPolicy {
  /// With the states, the observation and the roles that it was accepted with.
  NetworkRequest network;
  ProgramFile rules;
  /// By their keys in a result.
  std::map<std::string, double> measures;
  /// Nothing if it was accepted in an environment alone.
  std::optional<LogBehaviour> log;
  /// Whether it is known to have driven that log. Otherwise the log's return is no reference.
  bool drove_log = false;
  std::optional<SimulatedReturns> simulated;
  /// The project's logs that an earlier policy drove, each known by its states and its actions.
  std::vector<LogBehaviour> earlier_logs;
};

bool holds_accepted(const std::string& folder);
/// Nothing if the folder holds none.
std::optional<AcceptedPolicy> load_accepted(const std::string& folder);
/// It is an InputError, and nothing is changed, if that would replace a file that `accept` did not write.
void save_accepted(const AcceptedPolicy& accepted, const std::string& folder);

}  // namespace lpcheck
