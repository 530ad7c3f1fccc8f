#include "solver/rules/policy_claim.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "grammar/parser.hpp"
#include "grammar/rule_policy/policy_block.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

QueryOutcome outcome_of(const std::string& rules, const std::string& premise, const std::string& conclusion) {
  const Program program = parse_program("state x in [-4, 4]\npolicy {\n" + rules + "}\n", "rules");
  const std::vector<std::string> outputs{"a0", "z0"};
  const auto formula = [&](const std::string& text) { return parse_query(text, program, "claim", outputs).formula; };
  Solver solver;
  return decide_on_rules(solver, read_policy_block(program, "rules").value(), program.variables(), program.domain(),
                         {formula(premise), formula(conclusion)})
      .outcome;
}

TEST(PolicyClaim, IsExactWhereDoublesAreNot) {
  const std::string rules = "action a0 in [-1, 1]\nif x <= 0.1\na0 = 3*x\nelse\na0 = 0.3 - x\n";
  EXPECT_EQ(outcome_of(rules, "true", "-1 <= a0 <= 0.3"), QueryOutcome::kProved);
  EXPECT_EQ(outcome_of(rules, "true", "a0 < 0.3"), QueryOutcome::kRefuted);
  EXPECT_EQ(outcome_of(rules, "x != 0.1", "a0 < 0.3"), QueryOutcome::kProved);
  EXPECT_EQ(outcome_of(rules, "z0 == 1", "x > 0.1 and a0 < 0.2"), QueryOutcome::kProved);
  EXPECT_EQ(outcome_of(rules, "a0 > 0.3", "x > 9"), QueryOutcome::kVacuous);
}

// Whatever changes does so at a whole x, so the halves stand for all states.
TEST(PolicyClaim, AgreesWithTryingEveryState) {
  for_all(60, [] {
    const int first = pick(-3, 3);
    const int second = pick(-3, 3);
    const int offset = pick(-2, 2);
    const int least_state = pick(-4, 5);
    const int bound = pick(-3, 3);
    const std::string rules = fmt::format(
        "action a0 in [-2, 2]\nif x < {}\na0 = -x\nelif x <= {}\na0 = x + {}\nelse\na0 = -1\n", first, second, offset);
    QueryOutcome expected = QueryOutcome::kVacuous;
    for (int halves = 2 * least_state; halves <= 8 && expected != QueryOutcome::kRefuted; ++halves) {
      const double x = halves / 2.0;
      const double action = std::clamp(x < first ? -x : x <= second ? x + offset : -1, -2.0, 2.0);
      expected = action < bound ? QueryOutcome::kProved : QueryOutcome::kRefuted;
    }
    EXPECT_EQ(outcome_of(rules, fmt::format("x >= {}", least_state), fmt::format("a0 < {}", bound)), expected) << rules;
  });
}

}  // namespace
}  // namespace lpcheck::test
