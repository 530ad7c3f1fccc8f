#include "lib/logic/rule_policy.hpp"

#include <algorithm>

namespace lpcheck {

std::size_t RulePolicy::rule_at(const Point& state) const {
  std::size_t rule = 0;
  while (rule + 1 < rules.size() && !holds(rules[rule].condition, state)) ++rule;
  return rule;
}

std::vector<Rational> RulePolicy::actions_at(const Point& state) const {
  std::vector<Rational> actions;
  for (const Linear& action : rules[rule_at(state)].actions) actions.push_back(action.at(state));
  for (std::size_t a = 0; a < limits.size(); ++a) {
    if (const std::optional<Bound>& low = limits[a].low) actions[a] = std::max(actions[a], low->value);
    if (const std::optional<Bound>& high = limits[a].high) actions[a] = std::min(actions[a], high->value);
  }
  return actions;
}

}  // namespace lpcheck
