#pragma once

#include <map>
#include <optional>
#include <string>

#include "frontends/binding/binder.hpp"
#include "lib/comparison/behaviour.hpp"

namespace lpcheck {

inline constexpr const char* kUsualAcceptedFolder = "accepted";

/// The reference that `run` holds a policy against.
struct AcceptedPolicy {
  /// With the states, the observation and the roles that it was accepted with.
  NetworkRequest network;
  ProgramFile rules;
  /// By their keys in a result.
  std::map<std::string, double> measures;
  /// Nothing if it was accepted in an environment alone.
  std::optional<LogBehaviour> log;
  /// Whether it was accepted beside a log of an earlier policy's actions.
  bool follows_other_driver = false;
};

/// Nothing if the folder holds none.
std::optional<AcceptedPolicy> load_accepted(const std::string& folder);
/// It is an InputError, and nothing is changed, if that would replace a file that `accept` did not write.
void save_accepted(const AcceptedPolicy& accepted, const std::string& folder);

}  // namespace lpcheck
