#pragma once

#include <string>
#include <vector>

#include "lib/logic/interval.hpp"

namespace lpcheck {

/// A whole policy as rules over the state. The first rule whose condition holds gives the actions, and the last gives
/// them wherever no other does, so every state has exactly one.
struct RulePolicy {
  struct Rule {
    /// That of the last rule only describes where it acts.
    Formula condition;
    /// Each is linear in the states. A choice is one constant.
    std::vector<Linear> actions;
  };

  std::vector<std::string> states;
  /// For each continuous action, what it is clipped to. Their ends are closed or missing.
  std::vector<Interval> limits;
  /// If the action is a choice, how many there are; there are then no limits.
  std::size_t choices = 0;
  std::vector<Rule> rules;

  [[nodiscard]] std::size_t action_count() const { return choices > 0 ? 1 : limits.size(); }
  /// The solver-free evaluator. The point must give a value to every state.
  [[nodiscard]] std::size_t rule_at(const Point& state) const;
  [[nodiscard]] std::vector<Rational> actions_at(const Point& state) const;
};

}  // namespace lpcheck
