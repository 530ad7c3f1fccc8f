#include "solver/rules/new_conflict.hpp"

#include <algorithm>
#include <set>

namespace lpcheck {
namespace {

using VariableGroup = std::set<std::string>;

/// Variables that meet in a conjunct of a rule or of the domain are in one group. Rules hold together exactly when
/// their conjuncts do in each group, so groups can be searched apart, and their regions add up instead of multiplying.
std::vector<VariableGroup> independent_groups(const RuleJudge& judge) {
  std::vector<VariableGroup> groups;
  const auto add = [&](const Formula& formula) {
    for (const Formula& part : conjuncts(formula)) {
      const std::vector<std::string> names = variables(part);
      VariableGroup joined(names.begin(), names.end());
      for (VariableGroup& group : groups) {
        if (std::ranges::none_of(names, [&](const std::string& name) { return group.contains(name); })) continue;
        joined.insert(group.begin(), group.end());
        group.clear();
      }
      groups.push_back(std::move(joined));
      std::erase(groups, VariableGroup());
    }
  };
  add(judge.domain().formula);
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) add(judge.formula(r));
  return groups;
}

/// Each rule's conjuncts over the group.
std::vector<Formula> rules_within(const RuleJudge& judge, const VariableGroup& group) {
  std::vector<Formula> rules;
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) {
    std::vector<Formula> parts = conjuncts(judge.formula(r));
    std::erase_if(parts, [&](const Formula& part) {
      return std::ranges::none_of(variables(part), [&](const std::string& name) { return group.contains(name); });
    });
    rules.push_back(conjunction(std::move(parts)));
  }
  return rules;
}

/// A witness has no value for a variable that its formula lacks, so any will do there.
Point completed(Point witness, const Domain& domain) {
  for (const std::string& variable : domain.variables) witness.try_emplace(variable);
  return witness;
}

NewConflict search_group(RuleJudge& before, RuleJudge& after, const std::vector<Formula>& parts_after,
                         std::optional<std::size_t> most_regions) {
  const auto count = static_cast<RuleNumber>(parts_after.size());
  // A state that keeps all its rules shows by itself that they still hold together.
  std::vector<Formula> losing_a_rule;
  for (RuleNumber r = 0; r < count; ++r) {
    if (before.formula(r) != after.formula(r) && parts_after[r].kind != Formula::Kind::kTrue)
      losing_a_rule.push_back(conjunction({before.formula(r), negation(parts_after[r])}));
  }
  std::vector<Formula> unvisited{before.domain().formula, disjunction(std::move(losing_a_rule))};
  for (std::size_t regions = 0; !most_regions || regions < *most_regions; ++regions) {
    const Answer found = before.solver().solve(conjunction(unvisited));
    if (found.verdict != Verdict::kSat) return {found.verdict};
    const Point state = completed(found.witness, before.domain());
    RuleSet rules;
    std::vector<Formula> together{after.domain().formula};
    for (RuleNumber r = 0; r < count; ++r) {
      if (!holds(before.formula(r), state)) continue;
      rules.push_back(r);
      together.push_back(parts_after[r]);
    }
    const Answer kept = after.solver().solve(conjunction(std::move(together)));
    if (kept.verdict == Verdict::kUnknown) return {};
    if (kept.verdict == Verdict::kUnsat) return {Verdict::kSat, after.core(rules)};
    // Any of the rules that hold at this counterpart go together, so the next state must satisfy another.
    const Point counterpart = completed(kept.witness, after.domain());
    std::vector<Formula> others;
    for (RuleNumber r = 0; r < count; ++r) {
      if (!holds(parts_after[r], counterpart)) others.push_back(before.formula(r));
    }
    unvisited.push_back(disjunction(std::move(others)));
  }
  return {};
}

}  // namespace

NewConflict find_new_conflict(RuleJudge& before, RuleJudge& after, std::optional<std::size_t> most_regions) {
  for (const VariableGroup& group : independent_groups(after)) {
    NewConflict found = search_group(before, after, rules_within(after, group), most_regions);
    if (found.verdict != Verdict::kUnsat) return found;
  }
  return {Verdict::kUnsat};
}

}  // namespace lpcheck
