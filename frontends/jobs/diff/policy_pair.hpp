#pragma once

#include <array>
#include <string>
#include <vector>

#include "frontends/inputs/network_problem.hpp"
#include "lib/difference/network_pair.hpp"

namespace lpcheck {

/// Two policies, tied to the same states.
struct PolicyPair {
  NetworkPair networks;
  /// The inputs of its graph.
  std::vector<std::string> states;
  /// The old policy's, then the new one's.
  std::array<Binding, 2> bindings;
  /// Null if neither policy nor the caller names one.
  const Task* task = nullptr;
};

/// A task that only one of them knows, or `task` if it is not null, holds for both. The trace may be null. It is an
/// InputError if their actions cannot be compared.
PolicyPair pair_policies(std::array<NetworkRequest, 2> policies, const Task* task, const Trace* trace);

}  // namespace lpcheck
