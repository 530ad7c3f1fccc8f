#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solver/verify/scope.hpp"
#include "solver/verify/twins.hpp"
#include "solver/z3/question.hpp"

namespace lpcheck {

/// The states that `near` speaks of.
struct Neighbourhood {
  /// In standard deviations, and then in the units of each state.
  Rational radius;
  std::vector<double> reaches;
  /// The ranges that the user gave, if any, and the file's assumptions.
  Box limits;
  Formula assumed;

  /// Around some recorded values of the state with this name and position. Where the robot has left a range, that range
  /// is no limit.
  [[nodiscard]] Interval around(const Interval& recorded, const std::string& name, std::size_t position) const {
    const Rational reach = Rational::of_decimal(reaches[position]);
    Interval side{Bound{recorded.low.value().value - reach}, Bound{recorded.high.value().value + reach}};
    if (limits.side(name).contains(recorded)) side.intersect(limits.side(name));
    return side;
  }
};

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
  /// With it, the box only holds the states that the requirement is about.
  std::optional<Neighbourhood> near;
  /// Null unless it names a twin.
  std::shared_ptr<const TwinNetwork> twins;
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

  // For these there must be a network.

  [[nodiscard]] const Network& network_of(const BoundRequirement& requirement) const {
    return requirement.twins ? requirement.twins->network : network.value();
  }
  /// The states come first.
  [[nodiscard]] const std::vector<std::string>& inputs_of(const BoundRequirement& requirement) const {
    return requirement.twins ? requirement.twins->inputs : states;
  }
  [[nodiscard]] StateBox box_of(const BoundRequirement& requirement) const {
    Box ranges = requirement.box;
    if (requirement.twins) ranges.intersect(requirement.twins->noise);
    return {inputs_of(requirement), std::move(ranges)};
  }
  [[nodiscard]] NetworkProblem problem_of(const BoundRequirement& requirement) const {
    const StateBox box = box_of(requirement);
    return {network_of(requirement), box, box.simplified(domain_of(requirement))};
  }
  [[nodiscard]] const Formula& domain_of(const BoundRequirement& requirement) const {
    return requirement.near ? requirement.near->assumed : domain;
  }
};

}  // namespace lpcheck
