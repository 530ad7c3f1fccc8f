#pragma once

#include <optional>
#include <vector>

#include "lib/bounds/state_box.hpp"
#include "lib/bounds/substitution.hpp"
#include "lib/network/network.hpp"

namespace lpcheck {

/// A sum of a graph's values that must reach a level.
struct Constraint {
  std::vector<Weighted> sum;
  /// The exact one, rounded down.
  double level = 0;
  /// Whether the sum must exceed `level`.
  bool strict = false;

  [[nodiscard]] bool is_missed_by(double greatest) const { return strict ? greatest <= level : greatest < level; }
};

/// A formula over a network's names, in disjunctive normal form: it holds only where all the constraints of some case
/// do.
struct Cases {
  using Case = std::vector<std::uint32_t>;

  /// Nothing if there would be more than a thousand or so. A condition on which score is greatest becomes one on the
  /// differences of the scores, which planes bound far better, provided that the scores are defined throughout the box.
  static std::optional<Cases> of(const Network& network, const IntervalBox& box, const Formula& formula);

  /// Without the states that the case's bounds on single inputs rule out. Nothing if none is left.
  [[nodiscard]] std::optional<IntervalBox> box_of(std::size_t number, IntervalBox sides) const;
  /// The values in the constraints.
  [[nodiscard]] std::vector<ValueId> watched() const;

  std::vector<Constraint> constraints;
  std::vector<Case> cases;
};

}  // namespace lpcheck
