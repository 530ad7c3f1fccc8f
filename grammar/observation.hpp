#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/network/graph.hpp"

namespace lpcheck {

/// A map from state columns to a network's inputs, as a graph whose input is the state.
struct ObservationMap {
  std::vector<std::string> states;
  Graph graph;
  NodeId observation = Graph::kInputNode;
};

/// Reads expressions separated by commas, such as `cos(theta), sin(theta), theta_dot/8`, over `states`; with no
/// states given, over the names that it uses. It has + - * /, sin, cos, tanh, exp, log, sqrt and abs.
ObservationMap parse_observation(std::string_view text, std::vector<std::string> states);
/// The same for a caller that knows where the text stands: what is wrong with it is a syntax::Fault.
ObservationMap read_observation(std::string_view text, std::vector<std::string> states);

}  // namespace lpcheck
