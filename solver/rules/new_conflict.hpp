#pragma once

#include <optional>

#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

/// Rules that can hold together in one program, and cannot in another that has the same rules with other constants.
struct NewConflict {
  /// Unsat if there are no such rules. Unknown if the search was given up.
  Verdict verdict = Verdict::kUnknown;
  RuleSet rules;  ///< a minimal set, if sat
};

/// Among boxes every conflict has a conflicting pair, but other rules can conflict three or more at a time. This
/// visits the regions in which the two programs differ: if `most_regions` is given, no more than that for any group of
/// variables that rules or assumptions tie together. Each rule must be satisfiable in both programs or in neither.
NewConflict find_new_conflict(RuleJudge& before, RuleJudge& after, std::optional<std::size_t> most_regions);

}  // namespace lpcheck
