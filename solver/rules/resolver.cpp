// MaxSMT by implicit hitting sets: drop the lightest rules that touch every known
// conflict, ask whether the rest can hold, and learn a new conflict if not. The conflicting pairs are known from
// the start, so for boxes one round suffices, and a live pipe never waits for Z3. A wide layer has too many
// pairs for that search, and goes to one that is made for them. Where a search runs out of effort, the rest of the
// conflicts each lose their lightest rule.
#include "solver/rules/resolver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "lib/interpret/extraction.hpp"
#include "solver/rules/independent_set.hpp"

namespace lpcheck {
namespace {

constexpr std::uint64_t kBoundedEffort = 1'000'000;
/// Those of a dozen neurons.
constexpr std::size_t kFewConflicts = 66;

/// Branch and bound for the lightest set of rules that has a member in each conflict.
class HittingSet {
 public:
  HittingSet(const std::vector<std::int64_t>& weights, Solver& solver, std::uint64_t effort)
      : weights_(weights), solver_(solver), effort_(effort) {}

  /// Nothing once the time is out, or the effort, which all calls share.
  std::optional<RuleSet> solve(const std::vector<RuleSet>& conflicts) {
    best_cost_ = std::numeric_limits<std::int64_t>::max();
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
    // Copying a conflict takes about as long as looking at this many neighbours in a graph.
    constexpr std::uint64_t kCostOfConflict = 16;
    work_ += kCostOfConflict * conflicts.size();
    in_budget_ = work_ <= effort_ && solver_.in_budget();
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
  std::uint64_t effort_;
  std::uint64_t work_ = 0;
  bool in_budget_ = true;
  std::vector<std::int64_t> left_;
  RuleSet best_;
  std::int64_t best_cost_ = 0;
};

}  // namespace

Resolver::Resolver(RuleJudge& judge, ResolveEffort effort)
    : judge_(judge), effort_(effort == ResolveEffort::kBounded ? kBoundedEffort : UINT64_MAX) {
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

Resolution Resolver::resolve_pairs(const RuleSet& rules, const std::vector<RuleSet>& conflicts) const {
  RuleSet possible = rules;
  std::erase_if(possible, [&](RuleNumber rule) { return judge_.alone(rule) == Verdict::kUnsat; });
  ConflictGraph graph{{}, std::vector<std::vector<std::uint32_t>>(possible.size())};
  std::vector<std::uint32_t> vertex_of(weights_.size());
  for (const RuleNumber rule : possible) {
    vertex_of[rule] = static_cast<std::uint32_t>(graph.weights.size());
    graph.weights.push_back(weights_[rule]);
  }
  for (const RuleSet& conflict : conflicts) {
    if (conflict.size() < 2) continue;
    graph.neighbours[vertex_of[conflict[0]]].push_back(vertex_of[conflict[1]]);
    graph.neighbours[vertex_of[conflict[1]]].push_back(vertex_of[conflict[0]]);
  }
  const IndependentSet kept = heaviest_independent_set(graph, effort_, judge_.solver().deadline());
  std::erase_if(possible, [&](RuleNumber rule) { return !kept.is_member[vertex_of[rule]]; });
  return {rules_without(rules, possible), kept.is_proved_heaviest};
}

void Resolver::take_back_needless(const RuleSet& rules, RuleSet& dropped) {
  RuleSet kept = rules_without(rules, dropped);
  std::ranges::stable_sort(dropped, std::greater(), [&](RuleNumber rule) { return weights_[rule]; });
  for (const RuleNumber rule : dropped) {
    if (std::ranges::any_of(kept, [&](RuleNumber other) { return judge_.clash(rule, other); })) continue;
    const auto place = kept.insert(std::ranges::lower_bound(kept, rule), rule);
    if (judge_.decide(kept) != Verdict::kSat) kept.erase(place);
  }
  dropped = rules_without(rules, kept);
}

std::optional<Resolution> Resolver::resolve(const RuleSet& rules) {
  const Solver::Timer timer(judge_.solver());
  std::ignore = judge_.pairs();
  std::vector<RuleSet> conflicts;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (judge_.alone(rules[i]) == Verdict::kUnsat) conflicts.push_back({rules[i]});
    for (std::size_t j = i + 1; j < rules.size(); ++j) {
      if (judge_.clash(rules[i], rules[j])) conflicts.push_back({rules[i], rules[j]});
    }
  }
  HittingSet hitting_set(weights_, judge_.solver(), effort_);
  std::optional<RuleSet> lightest = conflicts.size() <= kFewConflicts ? hitting_set.solve(conflicts) : std::nullopt;
  Resolution found = lightest ? Resolution{*lightest} : resolve_pairs(rules, conflicts);
  while (judge_.solver().in_budget()) {
    const RuleSet kept = rules_without(rules, found.dropped);
    const Verdict verdict = judge_.decide(kept);
    if (verdict == Verdict::kUnknown) break;
    if (verdict == Verdict::kSat) {
      if (!found.is_proved_best) take_back_needless(rules, found.dropped);
      return found;
    }
    const RuleSet& core = conflicts.emplace_back(judge_.core(kept));
    // Without a rule, the core is the domain's own fault, which no dropping mends.
    if (core.empty()) break;
    lightest = found.is_proved_best ? hitting_set.solve(conflicts) : std::nullopt;
    found.is_proved_best = lightest.has_value();
    if (lightest) {
      found.dropped = *lightest;
    } else {
      const RuleNumber rule = std::ranges::min(core, {}, [&](RuleNumber one) { return weights_[one]; });
      found.dropped.insert(std::ranges::lower_bound(found.dropped, rule), rule);
    }
  }
  return std::nullopt;
}

}  // namespace lpcheck
