#pragma once

#include <vector>

#include "lib/logic/formula.hpp"
#include "lib/network/network.hpp"
#include "lib/proof/equations.hpp"

namespace lpcheck::proof {

/// That a sum, which has no constant, is at least a level; or above it, if it is strict.
struct Inequality {
  Sum sum;
  /// Rounded down.
  double level = 0;
  bool strict = false;
};

/// A formula over a network's names, as cases of which one must hold wherever the formula does. Their order follows the
/// formula's own, and saved proofs rely on it.
struct Violation {
  /// The numbers of inequalities that must all hold.
  using Case = std::vector<std::uint32_t>;

  /// It is an InputError if there would be thousands of cases.
  Violation(const Network& network, const Formula& formula);

  /// The values in the inequalities.
  [[nodiscard]] std::vector<ValueId> values() const;

  std::vector<Inequality> inequalities;
  std::vector<Case> cases;
  /// Scores of which the greatest is chosen. The cases say nothing unless all of them are numbers.
  std::vector<ValueId> scores;
};

}  // namespace lpcheck::proof
