#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/policy/binding.hpp"
#include "lib/reach/decision.hpp"

namespace lpcheck {

/// What a proof about trajectories is about, for its reader.
struct LoopScope {
  /// Nothing if the plant runs by itself.
  std::optional<Binding> binding;
  /// The network's inputs.
  std::string inputs;
  std::vector<std::string> states;
  std::vector<std::string> noises;
  std::vector<std::string> actions;
  std::vector<std::string> responses;
  std::size_t memory = 0;
  /// Nothing for a plant that goes in steps.
  std::optional<Rational> period;
  Formula start;
  /// The environment, for whichever of the two it supplied.
  std::optional<std::string> plant_from;
  std::optional<std::string> start_from;
};

/// A claim about every trajectory of a closed loop.
struct LoopClaim {
  reach::ClosedLoop loop;
  reach::Property property;
  /// Its formula, in which each comparison is of one shown value with a number.
  Formula over_shown;
  /// What stood before `=>`.
  std::optional<Formula> premise;

  /// Whether anything that it names could ever be moved by the policy.
  [[nodiscard]] bool depends_on_policy() const;
};

struct LoopResult {
  /// Nothing if no state satisfies the start.
  std::optional<LoopClaim> claim;
  reach::Decision decision;
};

}  // namespace lpcheck
