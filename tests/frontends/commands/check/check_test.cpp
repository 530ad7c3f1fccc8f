#include "frontends/workflows/check.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontends/commands/explain/output.hpp"
#include "frontends/report/check/output.hpp"
#include "frontends/workflows/explain.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "tests/support/job_inputs.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

using Choice = std::vector<std::size_t>;

/// Every way to pick one rule from each neuron.
std::vector<Choice> joint_programs(const RandomProgram& made) {
  std::vector<Choice> choices{{}};
  for (const auto& rules : made.rules) {
    std::vector<Choice> longer;
    for (const Choice& choice : choices) {
      for (std::size_t r = 0; r < rules.size(); ++r) longer.emplace_back(choice).push_back(r);
    }
    choices = longer;
  }
  return choices;
}

bool consistent(const RandomProgram& made, const Choice& choice, unsigned neurons = ~0U) {
  std::vector<Truth> parts{made.domain};
  for (std::size_t n = 0; n < choice.size(); ++n) {
    if ((neurons >> n & 1U) != 0) parts.push_back(made.rules[n][choice[n]]);
  }
  return satisfiable(parts);
}

TraceSource trace_of(const RandomProgram& made, const std::vector<Choice>& choices) {
  std::vector<std::vector<double>> columns(made.rules.size());
  for (const Choice& choice : choices) {
    for (std::size_t n = 0; n < choice.size(); ++n) columns[n].push_back(static_cast<double>(choice[n]));
  }
  return trace_from(made.file.program.neuron_names(), columns);
}

void expect_minimal(const Core& core) {
  for (std::size_t left_out = 0; left_out <= core.size(); ++left_out) {
    std::vector<Formula> parts;
    for (std::size_t i = 0; i < core.size(); ++i) {
      if (i != left_out) parts.push_back(core[i].predicate);
      EXPECT_GT(core[i].line, 0U);
    }
    EXPECT_EQ(Solver().check(conjunction(parts)), left_out == core.size() ? Verdict::kUnsat : Verdict::kSat);
  }
}

void expect_partition(const Truth& domain, const std::vector<Truth>& rules, const Partition& found) {
  std::vector<std::size_t> empty;
  std::vector<std::pair<std::size_t, std::size_t>> overlaps;
  for (std::size_t a = 0; a < rules.size(); ++a) {
    if (!satisfiable({domain, rules[a]})) empty.push_back(a);
    for (std::size_t b = a + 1; b < rules.size(); ++b) {
      if (satisfiable({domain, rules[a], rules[b]})) overlaps.emplace_back(a, b);
    }
  }
  ASSERT_EQ(found.unsatisfiable.size(), empty.size());
  for (std::size_t i = 0; i < empty.size(); ++i) EXPECT_EQ(found.unsatisfiable[i].rule, empty[i]);
  ASSERT_EQ(found.overlaps.size(), overlaps.size());
  for (std::size_t i = 0; i < overlaps.size(); ++i) {
    const auto& [first, second, witness] = found.overlaps[i];
    EXPECT_EQ(std::pair(first, second), overlaps[i]);
    for (const Truth& part : {domain, rules[first], rules[second]}) EXPECT_TRUE(holds_at(part, witness.value()));
  }
  const Truth no_rule = [&](double x, double y) {
    return domain(x, y) && std::ranges::none_of(rules, [&](const Truth& rule) { return rule(x, y); });
  };
  ASSERT_EQ(found.gap.verdict, satisfiable({no_rule}) ? Verdict::kSat : Verdict::kUnsat);
  EXPECT_TRUE(found.gap.verdict == Verdict::kUnsat || holds_at(no_rule, found.gap.witness));
}

void expect_rates(const RandomProgram& made, const std::vector<Choice>& choices, const StepTally& found) {
  std::uint64_t conflicts = 0;
  std::uint64_t pairs = 0;
  for (const Choice& choice : choices) {
    conflicts += consistent(made, choice) ? 0 : 1;
    for (std::size_t a = 0; a < choice.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) pairs += consistent(made, choice, 1U << a | 1U << b) ? 0 : 1;
    }
  }
  EXPECT_EQ(found.conflicting, conflicts);
  EXPECT_EQ(found.conflicting_pairs, pairs);
  EXPECT_EQ(found.unknown, 0U);
}

void engines_agree_with_brute_force(Shape shape) {
  for_all(70, [shape] {
    const RandomProgram made = random_program(shape);
    SCOPED_TRACE(made.text);
    const std::vector<Choice> choices = joint_programs(made);
    CheckRequest request{{.commonest = 100}, trace_of(made, choices)};
    const CheckResult fast = check(made.file, request);
    request.solver.engine = Engine::kZ3;
    ASSERT_EQ(to_json(fast), to_json(check(made.file, request)));

    for (std::size_t n = 0; n < made.rules.size(); ++n)
      expect_partition(made.domain, made.rules[n], fast.partitions[n]);
    const std::vector<RuleRef> refs = made.file.program.rule_refs();
    std::vector<std::pair<RuleNumber, RuleNumber>> conflicting;
    for (RuleNumber a = 0; a < refs.size(); ++a) {
      for (RuleNumber b = a + 1; b < refs.size(); ++b) {
        const Truth& p = made.rules[refs[a].neuron][refs[a].rule];
        const Truth& q = made.rules[refs[b].neuron][refs[b].rule];
        const bool counts =
            refs[a].neuron != refs[b].neuron && satisfiable({made.domain, p}) && satisfiable({made.domain, q});
        if (counts && !satisfiable({made.domain, p, q})) conflicting.emplace_back(a, b);
      }
    }
    EXPECT_EQ(fast.pairs.conflicting, conflicting);
    const Measurement& found = fast.measurement.value();
    expect_rates(made, choices, found.score.total);
    if (!found.commonest.empty()) expect_minimal(found.commonest.back().core.value());
  });
}

TEST(Check, EnginesAgreeWithBruteForceOnBoxes) { engines_agree_with_brute_force(Shape::kBox); }
TEST(Check, EnginesAgreeWithBruteForceOnUnions) { engines_agree_with_brute_force(Shape::kAxisParallel); }
TEST(Check, EnginesAgreeWithBruteForceOnLinearFormulas) { engines_agree_with_brute_force(Shape::kLinear); }

TEST(Explain, ResolvesAtTheLeastCostWithEitherEngine) {
  for_all(80, [] {
    const RandomProgram made = random_program(any_shape());
    SCOPED_TRACE(made.text);
    const Program& program = made.file.program;
    Choice choice;
    std::string responses;
    for (std::size_t n = 0; n < made.rules.size(); ++n) {
      choice.push_back(static_cast<std::size_t>(pick(0, static_cast<int>(made.rules[n].size()) - 1)));
      responses += fmt::format("z{}={},", n, choice.back());
    }
    const auto worth = [&](unsigned kept) {
      Rational sum;
      for (std::size_t n = 0; n < choice.size(); ++n) {
        if ((kept >> n & 1U) != 0) sum = sum + meta_number(program.rule({n, choice[n]}).meta, "precision").value();
      }
      return sum;
    };
    Rational best;
    for (unsigned kept = 0; kept < 1U << choice.size(); ++kept) {
      if (consistent(made, choice, kept)) best = std::max(best, worth(kept));
    }
    const ExplainResult result = explain(made.file, {.responses = responses, .resolve = true});
    ASSERT_EQ(
        to_json(result),
        to_json(explain(made.file, {.responses = responses, .resolve = true, .solver = {.engine = Engine::kZ3}})));
    ASSERT_EQ(result.explanation.verdict == Verdict::kSat, consistent(made, choice));
    unsigned kept = ~0U;
    for (const RuleNumber rule : result.explanation.joint->dropped) kept &= ~(1U << program.rule_refs()[rule].neuron);
    EXPECT_TRUE(consistent(made, choice, kept));
    EXPECT_EQ(worth(kept).to_string(), best.to_string());
  });
}

}  // namespace
}  // namespace lpcheck::test
