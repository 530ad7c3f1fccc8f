// MaxSMT by implicit hitting sets: drop the lightest rules that touch every known
// conflict, ask whether the rest can hold, and learn a new conflict if not. The conflicting pairs are known from
// the start, so for boxes one round suffices, and a live pipe never waits for Z3.
#include "solver/rules/resolver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "lib/interpret/extraction.hpp"

namespace lpcheck {
namespace {

/// Branch and bound for the lightest set of rules that has a member in each conflict.
class HittingSet {
 public:
  HittingSet(const std::vector<std::int64_t>& weights, Solver& solver) : weights_(weights), solver_(solver) {}

  std::optional<RuleSet> solve(const std::vector<RuleSet>& conflicts) && {
    branch(conflicts, {}, 0);
    std::ranges::sort(best_);
    return in_budget_ ? std::optional(best_) : std::nullopt;
  }

 private:
  /// Each conflict takes what its lightest member has left, from all its members.
  [[nodiscard]] std::int64_t least_further_cost(const std::vector<RuleSet>& conflicts) {
    left_.resize(weights_.size());
    for (const RuleSet& conflict : conflicts) {
      for (const RuleNumber rule : conflict) left_[rule] = weights_[rule];
    }
    std::int64_t cost = 0;
    for (const RuleSet& conflict : conflicts) {
      const std::int64_t share = left_[std::ranges::min(conflict, {}, [&](RuleNumber rule) { return left_[rule]; })];
      for (const RuleNumber rule : conflict) left_[rule] -= share;
      cost += share;
    }
    return cost;
  }

  /// A rule that must go, if there is one; otherwise the one that is in the most conflicts for its weight.
  [[nodiscard]] RuleNumber pivot(const std::vector<RuleSet>& conflicts) const {
    std::map<RuleNumber, double> urgency;
    for (const RuleSet& conflict : conflicts) {
      if (conflict.size() == 1) return conflict.front();
      for (const RuleNumber rule : conflict) urgency[rule] += 1 / static_cast<double>(weights_[rule]);
    }
    return std::ranges::max_element(urgency, {}, [](const auto& entry) { return entry.second; })->first;
  }

  void branch(std::vector<RuleSet> conflicts, RuleSet dropped, std::int64_t cost) {
    in_budget_ = solver_.in_budget();
    if (!in_budget_ || cost + least_further_cost(conflicts) >= best_cost_) return;
    if (conflicts.empty()) {
      best_ = std::move(dropped);
      best_cost_ = cost;
      return;
    }
    const RuleNumber rule = pivot(conflicts);
    std::vector<RuleSet> untouched;
    bool may_keep = true;
    for (RuleSet& conflict : conflicts) {
      if (std::erase(conflict, rule) == 0) untouched.push_back(conflict);
      may_keep = may_keep && !conflict.empty();
    }
    RuleSet with_rule = dropped;
    with_rule.push_back(rule);
    branch(std::move(untouched), std::move(with_rule), cost + weights_[rule]);
    if (may_keep) branch(std::move(conflicts), std::move(dropped), cost);
  }

  const std::vector<std::int64_t>& weights_;
  Solver& solver_;
  bool in_budget_ = true;
  std::vector<std::int64_t> left_;
  RuleSet best_;
  std::int64_t best_cost_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace

Resolver::Resolver(RuleJudge& judge) : judge_(judge) {
  constexpr double kWeightOfOne = 1e12;
  for (const RuleRef ref : judge.refs()) {
    const auto precision = meta_number(judge.program().rule(ref).meta, kPrecisionKey);
    const bool usable = precision && *precision >= 0 && *precision <= 1;
    const bool inferable = std::ranges::count(judge.program().neurons[ref.neuron].whens, ref.rule, &When::rule) > 0;
    uses_precision_ = uses_precision_ && (usable || !inferable);
    // No rule weighs nothing, so none is dropped without need.
    weights_.push_back(std::max<std::int64_t>(1, usable ? std::llround(precision->to_double() * kWeightOfOne) : 0));
  }
  if (!uses_precision_) std::ranges::fill(weights_, 1);
}

std::optional<RuleSet> Resolver::rules_to_drop(const RuleSet& rules) {
  const Solver::Timer timer(judge_.solver());
  std::ignore = judge_.pairs();
  std::vector<RuleSet> conflicts;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (judge_.alone(rules[i]) == Verdict::kUnsat) conflicts.push_back({rules[i]});
    for (std::size_t j = i + 1; j < rules.size(); ++j) {
      if (judge_.clash(rules[i], rules[j])) conflicts.push_back({rules[i], rules[j]});
    }
  }
  while (auto dropped = HittingSet(weights_, judge_.solver()).solve(conflicts)) {
    RuleSet kept;
    std::ranges::set_difference(rules, *dropped, std::back_inserter(kept));
    const Verdict verdict = judge_.decide(kept);
    if (verdict != Verdict::kUnsat) return verdict == Verdict::kSat ? dropped : std::nullopt;
    conflicts.push_back(judge_.core(kept));
  }
  return std::nullopt;
}

}  // namespace lpcheck
