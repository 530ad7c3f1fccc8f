#include "frontends/workflows/query.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/volume.hpp"
#include "lib/support/error.hpp"
#include "solver/programs/reduce.hpp"
#include "tests/support/job_inputs.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

using QueryOutcome = QueryResult::Outcome;

/// Every quarter where most boundaries lie, and some points further out.
void for_each_grid_point(const std::function<void(int x, int y, const Point& point)>& visit) {
  for (int x = -18; x <= 18; x += std::abs(x) > 9 ? 3 : 1) {
    for (int y = -18; y <= 18; y += std::abs(y) > 9 ? 3 : 1)
      visit(x, y, {{"x", Rational(x) / 4}, {"y", Rational(y) / 4}});
  }
}

/// Corners lie on the grid of halves, so a greatest value at an odd quarter means an open end just beyond it.
std::string brute_range(const Truth& truth, bool of_x) {
  std::set<int> values;
  for (int value = -kGridReach; value <= kGridReach; ++value) {
    for (int other = -4 * kGridReach; other <= 4 * kGridReach; ++other) {
      if (of_x ? truth(value, other / 2.0) : truth(other / 2.0, value)) values.insert(value);
    }
  }
  const int low = *values.begin();
  const int high = *values.rbegin();
  return (low == -kGridReach ? "(-inf"
          : low % 2 == 0     ? fmt::format("[{}", low / 4.0)
                             : fmt::format("({}", (low - 1) / 4.0)) +
         ", " +
         (high == kGridReach ? "inf)"
          : high % 2 == 0    ? fmt::format("{}]", high / 4.0)
                             : fmt::format("{})", (high + 1) / 4.0));
}

/// The boundaries cut each unit square into four equal triangles, and each is wholly in or out.
Rational brute_area(const Truth& truth) {
  int triangles = 0;
  for (int x = -8; x < 8; x += 4) {
    for (int y = -8; y < 8; y += 4) {
      for (const auto& [dx, dy] : {std::pair(1, 2), std::pair(3, 2), std::pair(2, 1), std::pair(2, 3)})
        triangles += truth(x + dx, y + dy) ? 1 : 0;
    }
  }
  return Rational(triangles) / 4;
}

void expect_region(const RandomProgram& made, const Truth& truth, const Region& region, Shape shape) {
  EXPECT_EQ(print(region.ranges[0].value()), brute_range(truth, true));
  EXPECT_EQ(print(region.ranges[1].value()), brute_range(truth, false));
  EXPECT_TRUE(region.boxes || shape == Shape::kLinear);
  for_each_grid_point([&](int x, int y, const Point& point) {
    if (!region.boxes) return;
    const auto inside = [&](const Box& box) {
      return box.side("x").contains(point.at("x")) && box.side("y").contains(point.at("y"));
    };
    ASSERT_EQ(std::ranges::count_if(*region.boxes, inside), truth(x, y) ? 1 : 0);
  });
  if (made.text.starts_with("state x in") && made.file.program.assumptions.empty()) {
    EXPECT_EQ(region.volume_share.value().to_string(), (brute_area(truth) / 12).to_string());
  }
}

TEST(Query, AgreesWithBruteForce) {
  for_all(200, [] {
    const Shape shape = any_shape();
    const RandomProgram made = random_program(shape);
    const Sample extra = random_formula(shape, 1);
    const std::string text = "z0[0] and not z1[0] or " + (chance(50) ? "z1[0] and (" + extra.text + ")" : "false");
    SCOPED_TRACE(made.text + text);
    const Truth asked = [&](double x, double y) {
      return made.rules[1][0](x, y) ? !text.ends_with("false") && extra.truth(x, y) : made.rules[0][0](x, y);
    };
    const Truth truth = [&](double x, double y) { return made.domain(x, y) && asked(x, y); };
    std::vector<std::vector<double>> states(2);
    std::uint64_t matching = 0;
    for_each_grid_point([&](int x, int y, const Point& /*point*/) {
      states[0].push_back(x / 4.0);
      states[1].push_back(y / 4.0);
      matching += asked(x, y) ? 1 : 0;
    });
    const QueryResult result =
        query(made.file, {.formula = text, .witnesses = 3, .trace = trace_from({"x", "y"}, states)});
    EXPECT_EQ(result.matches.value().matching, matching);
    ASSERT_EQ(result.outcome, satisfiable({truth}) ? QueryOutcome::kSat : QueryOutcome::kUnsat);
    ASSERT_EQ(result.core.has_value(), result.witnesses.empty());
    for (const Point& witness : result.witnesses) EXPECT_TRUE(holds_at(truth, witness)) << print(witness);
    if (result.region) expect_region(made, truth, *result.region, shape);
  });
}

TEST(Query, ProvesAndRefutesAsBruteForceDoes) {
  for_all(100, [] {
    const RandomProgram made = random_program(any_shape());
    SCOPED_TRACE(made.text);
    const Truth counterexample = [&](double x, double y) {
      return made.domain(x, y) && made.rules[0][0](x, y) && !made.rules[1][0](x, y);
    };
    const QueryResult result = query(made.file, {.formula = "z0[0]", .implies = "z1[0]"});
    const bool vacuous = !satisfiable({made.domain, made.rules[0][0]});
    ASSERT_EQ(result.outcome, vacuous                         ? QueryOutcome::kVacuous
                              : satisfiable({counterexample}) ? QueryOutcome::kRefuted
                                                              : QueryOutcome::kProved);
    for (const Point& witness : result.witnesses) EXPECT_TRUE(holds_at(counterexample, witness));
  });
}

TEST(Volume, MatchesKnownSolids) {
  const Program cube =
      program_from("state a in [0, 1]\nstate b in [0, 1]\nstate c in [0, 1]\nstate d in [0, 1]\nstate e in [2, 2]")
          .program;
  const auto share = [&](const std::string& text) {
    return volume_share(parse_query(text, cube, "test").formula, cube.ranges(), cube.variables()).value().to_fraction();
  };
  EXPECT_EQ(share("a + b + c + d <= 1"), "1/24");
  EXPECT_EQ(share("a < b < c < d"), "1/24");
  EXPECT_EQ(share("a + b + c + d < e"), "1/2");
  EXPECT_EQ(share("a + b + c > 1 and a + b + c < 2 and d < 0.5"), "1/3");
  EXPECT_EQ(share("a == b or e != 2"), "0/1");
}

/// Whether the formula means the same with some part replaced by a constant.
bool has_redundancy(const Formula& whole, Formula& part, const Formula& original, const Formula& domain) {
  if (part.kind == Formula::Kind::kTrue || part.kind == Formula::Kind::kFalse) return false;
  const Formula kept = part;
  for (const bool value : {false, true}) {
    part = constant(value);
    if (Solver().check(conjunction({domain, differ(whole, original)})) == Verdict::kUnsat) return true;
  }
  part = kept;
  return std::ranges::any_of(part.operands,
                             [&](Formula& operand) { return has_redundancy(whole, operand, original, domain); });
}

TEST(Reduce, KeepsMeaningAndLeavesNothingRedundant) {
  for_all(100, [] {
    const RandomProgram made = random_program(any_shape());
    SCOPED_TRACE(made.text);
    const Program reduced = reduce(made.file, std::nullopt, {}).program;
    ASSERT_TRUE(program_from(print(reduced)).program == reduced) << print(reduced);
    ASSERT_LE(reduced.size(), made.file.program.size());
    for (const RuleRef ref : reduced.rule_refs()) {
      Formula formula = reduced.rule(ref).formula;
      for_each_grid_point([&](int x, int y, const Point& point) {
        ASSERT_TRUE(!made.domain(x, y) || holds(formula, point) == made.rules[ref.neuron][ref.rule](x, y))
            << print(formula);
      });
      EXPECT_TRUE(Box::of(formula) || !has_redundancy(formula, formula, reduced.rule(ref).formula, reduced.domain()));
    }
  });
}

}  // namespace
}  // namespace lpcheck::test
