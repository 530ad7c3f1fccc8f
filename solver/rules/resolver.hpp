#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

/// Weighted MaxSMT over inferred rules: which to drop from a conflict so that the rest are worth the most.
/// A rule's weight is its stored precision. If a rule that can be inferred has none, all weigh the same.
class Resolver {
 public:
  explicit Resolver(RuleJudge& judge);

  [[nodiscard]] bool uses_precision() const { return uses_precision_; }
  /// The lightest rules without which the others can all hold; nothing if the budget runs out.
  [[nodiscard]] std::optional<RuleSet> rules_to_drop(const RuleSet& rules);

 private:
  RuleJudge& judge_;
  bool uses_precision_ = true;
  std::vector<std::int64_t> weights_;
};

}  // namespace lpcheck
