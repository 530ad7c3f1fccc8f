#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "solver/network/claim.hpp"

namespace lpcheck {

/// A state at which a claim fails.
struct Counterexample {
  Point state;
  /// The responses and actions that the claim names.
  std::vector<std::pair<std::string, double>> outputs;
  /// Its place in the trace, if it is a recorded state.
  std::optional<std::string> recorded_at;
};

/// The first witness of a refuted claim, moved well inside the violation and off the edges of the premise's box, where
/// there is room. A search tends to stop on an edge, and there the violation can vanish in float32 or in a reader's
/// rounding. A recorded state stays as it is unless it barely fails. The result has been replayed.
Counterexample deep_witness(const NetworkProblem& problem, const Question& claim, const ClaimAnswer& refuted);

/// The nearest doubles, in the order of the box's states.
std::vector<double> coordinates_of(const StateBox& box, const Point& state);

}  // namespace lpcheck
