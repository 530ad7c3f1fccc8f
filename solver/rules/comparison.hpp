#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/logic/program.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck {

/// A threshold that moved, appeared (no `before`) or vanished (no `after`).
struct ThresholdChange {
  std::string variable;
  std::optional<Rational> before;
  std::optional<Rational> after;
};

/// A neuron of the old program and its counterpart in the new one, by index. One may be missing.
struct NeuronMatch {
  enum class Regions : std::uint8_t { kUnknown, kEquivalent, kDifferent };
  /// How the `when` lines of equivalent neurons compare.
  enum class Responses : std::uint8_t { kOther, kSame, kSignFlipped };

  /// A state that lies in one of two corresponding rules and not in the other. A rule may have no counterpart.
  struct Difference {
    std::optional<std::size_t> old_rule;
    std::optional<std::size_t> new_rule;
    Point state;
  };

  std::optional<std::size_t> old_neuron;
  std::optional<std::size_t> new_neuron;
  Regions regions = Regions::kUnknown;
  Responses responses = Responses::kOther;
  std::vector<ThresholdChange> thresholds;
  std::optional<Difference> difference;
};

struct Comparison {
  /// Satisfiable, with a witness, if some state is in only one of the two domains.
  Answer domains_differ;
  std::vector<NeuronMatch> matches;
};

/// Matches neurons by the regions that their rules cut, whatever their names, order, labels or sign. Sampled
/// states propose the matches; Z3 alone says whether two neurons are equivalent, within either domain.
Comparison compare_programs(Solver& solver, const Program& before, const Program& after);

}  // namespace lpcheck
