#pragma once

#include <optional>
#include <string>
#include <vector>
#include "solver/verify/scope.hpp"
#include "solver/z3/question.hpp"

namespace lpcheck {

struct BoundRequirement {
  std::string name;
  /// As it is written.
  std::string text;
  std::size_t line = 0;
  /// With its rules spelt out.
  Question claim;
  /// With a network: the ranges of the states, and those of them that are only as far as the trace went.
  Box box;
  std::vector<std::string> ranges_from_trace;
  /// Whether it is about rules, and so can fail whatever the network does.
  bool names_rules = false;
};

struct BoundRequirements {
  std::vector<BoundRequirement> requirements;
  /// The ranges and assumptions of the file.
  Formula domain;
  /// With a network, in the order of its inputs; otherwise those that the file declares.
  std::vector<std::string> states;
  std::optional<Network> network;
  /// With a network. Its box is that of the first requirement.
  std::optional<Scope> scope;

  /// There must be a network.
  [[nodiscard]] NetworkProblem problem_of(const BoundRequirement& requirement) const {
    const StateBox box(states, requirement.box);
    return {network.value(), box, box.simplified(domain)};
  }
};

}  // namespace lpcheck
