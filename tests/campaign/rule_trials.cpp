// The oracle here is arithmetic in whole numbers, on a grid of tenths, which often meets a boundary exactly.
#include <fmt/format.h>

#include <numeric>

#include "lib/interpret/calibration.hpp"
#include "solver/rules/policy_claim.hpp"
#include "solver/rules/rule_judge.hpp"
#include "tests/campaign/reference.hpp"
#include "tests/campaign/trials.hpp"

namespace lpcheck::campaign {
namespace {

using Whole = std::vector<int>;

int whole_within(Random& random, int most) { return static_cast<int>(random.below(2 * most + 1)) - most; }

Whole wholes_within(Random& random, std::size_t count, int most) {
  Whole numbers(count);
  for (int& number : numbers) number = whole_within(random, most);
  return numbers;
}

int dot(const Whole& a, const Whole& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0); }

Linear sum_of(const Whole& coefficients) {
  Linear sum;
  for (std::size_t i = 0; i < coefficients.size(); ++i) sum.add(Linear::of(fmt::format("x{}", i)), coefficients[i]);
  return sum;
}

Formula in_tenths(const Whole& coefficients, Relation relation, const Rational& tenths) {
  return comparison({sum_of(coefficients), relation, Linear::of(tenths / 10)});
}

}  // namespace

/// The claim is that some rules conflict. All but the last hold with equality at one point. The last is the opposite of
/// a positive sum of them, so it leaves that point or nothing, by its strictness or by a hair.
Trial try_conflict(Random& random, double seconds) {
  const std::size_t states = 1 + random.below(5);
  const Whole point = wholes_within(random, states, 30);
  Program program;
  for (std::size_t s = 0; s < states; ++s) program.states.push_back({fmt::format("x{}", s)});
  if (chance(random, 0.5)) program.meta = {{std::string(kCoverageKey), Rational(19) / 20}, {"shape", "slabs"}};
  RuleSet all;
  const auto add_rule = [&](Formula formula) {
    all.push_back(static_cast<RuleNumber>(all.size()));
    program.neurons.push_back({fmt::format("z{}", all.back()), {{"0", std::move(formula)}}});
  };
  const bool are_boxes = chance(random, 0.3);
  Whole combined(states);
  for (std::size_t rule = 1 + random.below(6); rule > 0; --rule) {
    Whole row = wholes_within(random, states, chance(random, 0.2) ? 10000 : 5);
    if (are_boxes) std::fill(row.begin() + 1, row.end(), 0);
    add_rule(in_tenths(row, Relation::kLessEqual, dot(row, point)));
    const int factor = static_cast<int>(random.below(4));
    for (std::size_t s = 0; s < states; ++s) combined[s] += factor * row[s];
  }
  const int hair = whole_within(random, 1);
  const bool is_strict = chance(random, 0.5);
  add_rule(in_tenths(combined, is_strict ? Relation::kGreater : Relation::kGreaterEqual,
                     dot(combined, point) + hair * Rational::power_of_ten(-static_cast<int>(random.below(30)))));
  const bool conflicts = hair > 0 || (hair == 0 && is_strict);

  Solver solver(seconds);
  const Verdict verdict = RuleJudge(program, solver, chance(random, 0.2) ? Engine::kZ3 : Engine::kAuto).decide(all);
  Trial trial = Trial::of(verdict == Verdict::kUnsat, verdict == Verdict::kSat, !conflicts);
  if (conflicts && verdict == Verdict::kSat) trial.objection = "rules that conflict are called consistent";
  return trial;
}

/// The claim is that the action is below what a point of the grid gives, or at most a little above that.
Trial try_rule_policy(Random& random, double seconds) {
  constexpr int kReach = 10;
  constexpr int kClip = 25;
  struct Branch {
    Whole condition;
    int threshold;
    Whole action;
  };
  const std::size_t states = 1 + random.below(3);
  RulePolicy policy{.limits = {{Bound{Rational(-kClip) / 10}, Bound{Rational(kClip) / 10}}}};
  std::vector<Formula> sides;
  for (std::size_t s = 0; s < states; ++s)
    sides.push_back(Interval{Bound{-1}, Bound{1}}.to_formula(policy.states.emplace_back(fmt::format("x{}", s))));
  std::vector<Branch> branches(1 + random.below(4));
  for (Branch& branch : branches) {
    branch = {wholes_within(random, states, 2), whole_within(random, 5), wholes_within(random, states, 2)};
    policy.rules.push_back(
        {in_tenths(branch.condition, Relation::kLessEqual, branch.threshold), {sum_of(branch.action)}});
  }
  int reached = -kClip;
  for (int sample = 0; sample < 200; ++sample) {
    const Whole point = wholes_within(random, states, kReach);
    const auto acting = std::find_if(branches.begin(), branches.end() - 1, [&](const Branch& branch) {
      return dot(branch.condition, point) <= branch.threshold;
    });
    reached = std::max(reached, std::min(dot(acting->action, point), kClip));
  }
  const bool is_false = chance(random, 0.5);
  const Formula conclusion = comparison("a0", Relation::kLess, Rational(reached + (is_false ? 0 : 1)) / 10);
  Solver solver(seconds);
  const QueryOutcome outcome =
      decide_on_rules(solver, policy, policy.states, conjunction(sides), {constant(true), conclusion}).outcome;
  Trial trial = Trial::of(outcome == QueryOutcome::kProved, outcome == QueryOutcome::kRefuted, is_false);
  if (!is_false && reached == kClip && outcome == QueryOutcome::kRefuted) trial.objection = "an action passes its clip";
  return trial;
}

}  // namespace lpcheck::campaign
