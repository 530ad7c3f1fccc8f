#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

struct Resolution {
  /// The others can all hold.
  RuleSet dropped;
  /// That no lighter rules would do.
  bool is_proved_best = true;
};

enum class ResolveEffort : bool {
  kBounded,  ///< a fixed amount of work, of a few milliseconds
  kUntilProved,
};

/// Weighted MaxSMT over inferred rules: which to drop from a conflict so that the rest are worth the most.
/// A rule's weight is its stored precision. If a rule that can be inferred has none, all weigh the same.
class Resolver {
 public:
  Resolver(RuleJudge& judge, ResolveEffort effort);

  [[nodiscard]] bool uses_precision() const { return uses_precision_; }
  /// Nothing if the budget runs out.
  [[nodiscard]] std::optional<Resolution> resolve(const RuleSet& rules);

 private:
  [[nodiscard]] Resolution resolve_pairs(const RuleSet& rules, const std::vector<RuleSet>& conflicts) const;
  void take_back_needless(const RuleSet& rules, RuleSet& dropped);

  RuleJudge& judge_;
  /// In conflicts looked at, for each search.
  std::uint64_t effort_;
  bool uses_precision_ = true;
  std::vector<std::int64_t> weights_;
};

}  // namespace lpcheck
