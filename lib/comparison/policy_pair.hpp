#pragma once

#include <array>
#include <string>
#include <vector>
#include "lib/difference/network_pair.hpp"
#include "lib/env/environment.hpp"
#include "lib/policy/binding.hpp"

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

}  // namespace lpcheck
