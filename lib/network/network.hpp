#pragma once

#include <map>
#include <string>

#include "lib/network/graph.hpp"

namespace lpcheck {

/// A graph without memory whose inputs are a robot's states, with names for the values that formulas may mention. The
/// states are among them.
struct Network {
  Graph graph;
  std::map<std::string, ValueId> names;

  [[nodiscard]] bool is_state(const std::string& name) const { return names.at(name) < graph.inputs(); }
};

}  // namespace lpcheck
