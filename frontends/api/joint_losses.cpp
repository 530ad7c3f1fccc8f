#include "frontends/api/joint_losses.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

/// A witness has no value for a variable that its formula lacks, so any will do there.
RuleSet rules_holding_at(const RuleJudge& judge, Point state) {
  for (const std::string& variable : judge.domain().variables) state.try_emplace(variable);
  RuleSet rules;
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) {
    if (holds(judge.formula(r), state)) rules.push_back(r);
  }
  return rules;
}

}  // namespace

NewConflict find_new_conflict(RuleJudge& before, RuleJudge& after, std::optional<std::size_t> most_regions) {
  const auto count = static_cast<RuleNumber>(before.refs().size());
  // A state that keeps all its rules shows by itself that they still hold together.
  std::vector<Formula> losing_a_rule;
  for (RuleNumber r = 0; r < count; ++r) {
    if (before.formula(r) != after.formula(r))
      losing_a_rule.push_back(conjunction({before.formula(r), negation(after.formula(r))}));
  }
  std::vector<Formula> unvisited{before.domain().formula, disjunction(std::move(losing_a_rule))};
  for (std::size_t regions = 0; !most_regions || regions < *most_regions; ++regions) {
    const Answer state = before.solver().solve(conjunction(unvisited));
    if (state.verdict != Verdict::kSat) return {state.verdict};
    const RuleSet rules = rules_holding_at(before, state.witness);
    std::vector<Formula> together{after.domain().formula};
    for (const RuleNumber rule : rules) together.push_back(after.formula(rule));
    const Answer counterpart = after.solver().solve(conjunction(std::move(together)));
    if (counterpart.verdict == Verdict::kUnknown) return {};
    if (counterpart.verdict == Verdict::kUnsat) return {Verdict::kSat, after.core(rules)};
    // Any of the rules that hold at the counterpart go together, so the next state must satisfy another.
    const RuleSet settled = rules_holding_at(after, counterpart.witness);
    std::vector<Formula> others;
    for (RuleNumber r = 0; r < count; ++r) {
      if (!std::ranges::binary_search(settled, r)) others.push_back(before.formula(r));
    }
    unvisited.push_back(disjunction(std::move(others)));
  }
  return {};
}

}  // namespace lpcheck
