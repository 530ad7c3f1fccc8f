#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solver/rules/reduction.hpp"

namespace lpcheck {

/// The states of the domain that satisfy a formula.
struct Region {
  /// The exact range of each variable, in the domain's order; nothing where the solver could not decide.
  std::vector<std::optional<Interval>> ranges;
  /// Disjoint boxes whose union Z3 proved equal to the region, if it is a short union of boxes.
  std::optional<std::vector<Box>> boxes;
  /// The formula, reduced.
  std::optional<Formula> formula;
  /// The share of the domain's volume, where the domain is a bounded box.
  std::optional<Rational> volume_share;

  [[nodiscard]] bool undecided() const;
};

/// The formula must be satisfiable within the domain.
Region describe_region(Solver& solver, const Domain& domain, const Formula& formula);

}  // namespace lpcheck
