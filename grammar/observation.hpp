#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/syntax.hpp"
#include "lib/logic/program.hpp"
#include "lib/network/graph.hpp"

/// A network's inputs in terms of the states, on their own or as the statement `observe EXPRESSION, ...`.
namespace lpcheck {

/// A map from state columns to a network's inputs, as a graph whose input is the state.
struct ObservationMap {
  std::vector<std::string> states;
  Graph graph;
  NodeId observation = Graph::kInputNode;
  /// The text of each input.
  std::vector<std::string> expressions;
};

/// Reads expressions separated by commas, such as `cos(theta), sin(theta), clip(theta_dot/8, -1, 1)`, over `states`;
/// with no states given, over the names that it uses. `origin` names the text in errors, as a file's name would.
ObservationMap parse_observation(std::string_view text, std::vector<std::string> states,
                                 std::string_view origin = "--observation");

/// The same for expressions that are read already, and so have no text. It may throw a syntax::Fault.
ObservationMap observation_of(std::span<const syntax::Tokens> expressions, const std::vector<std::string>& states);

struct ObserveLine {
  /// As parse_observation() takes them.
  std::string expressions;
  std::size_t inputs = 0;
  std::size_t line = 0;
};

/// Nothing if the program has no such line. `file` names it in errors.
std::optional<ObserveLine> read_observe(const Program& program, std::string_view file);
void check_observe(const Program& program, std::string_view file);

}  // namespace lpcheck
