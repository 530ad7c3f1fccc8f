#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "grammar/definitions.hpp"
#include "lib/difference/difference_proof.hpp"
#include "solver/network/claim.hpp"

namespace lpcheck {

/// A network side by side with some of its twins. All share its weights, which come first in the graph.
struct TwinNetwork {
  /// `deviations` has one for each state, if any twin is within so many of those.
  TwinNetwork(const Network& original, std::span<const std::string> states, std::vector<Twin> used,
              std::span<const double> deviations);

  /// The state of each twin, given a value for each input.
  [[nodiscard]] std::vector<std::pair<std::string, Point>> states_at(const Point& point) const;
  /// The other way round.
  [[nodiscard]] Point inputs_at(Point state, std::span<const std::pair<std::string, Point>> twin_states) const;
  /// For showing that the formula holds nowhere in the box, or in a part of it. Null if it does not suit the formula.
  [[nodiscard]] std::unique_ptr<const DifferenceProof> difference_proof(const StateBox& box,
                                                                        const Formula& formula) const;

  std::vector<Twin> twins;
  /// The states, and then how far each twin that may move them does so.
  std::vector<std::string> inputs;
  std::size_t state_count;
  /// The ranges of those further inputs.
  Box noise;
  Network network;
  /// Without the further inputs, as if they were 0.
  Network at_rest;
};

/// As decide_by_cases() does, in turns with bounds on the difference between the twins. The problem is over their
/// network.
ClaimAnswer decide_with_twins(const TwinNetwork& twins, const NetworkProblem& problem, const Question& claim,
                              const ClaimTally* recorded, const ClaimGoal& goal, const Deadline& deadline);

/// An equivalent formula in which no comparison has a choice beside another variable, as `noisy.a0 == a0` does. The
/// bounds can then work on the scores.
Formula by_single_choices(const Network& network, const Formula& formula);

}  // namespace lpcheck
