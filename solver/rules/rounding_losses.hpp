#pragma once

#include <optional>
#include <vector>

#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

/// A verdict that changes when a program's constants are rounded.
struct RoundingLoss {
  enum class Kind : std::uint8_t { kEmptyRule, kOverlap, kConflict, kGap };
  Kind kind;
  /// Whether the rounded program has it and the exact one lacks it, or the reverse.
  bool begins = false;
  /// None for a gap. A conflict may have more than two.
  std::vector<RuleRef> rules;
  /// Of a gap.
  std::size_t neuron = 0;
};

/// `rounded` has the rules of the judge's program, with other constants. Nothing if the solver's time runs out first,
/// or the search for larger conflicts passes `most_regions`.
std::optional<std::vector<RoundingLoss>> rounding_losses(RuleJudge& exact, const Program& rounded, Engine engine,
                                                         std::optional<std::size_t> most_regions);

}  // namespace lpcheck
