// intersect() answers unsat without Z3, so here Z3 judges its answers.
#include "solver/rules/half_spaces.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "lib/support/random.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck::test {
namespace {

/// Inequalities with exact numbers, and the nearest doubles to those.
class LinearSystem {
 public:
  explicit LinearSystem(std::size_t variables) : variables_(variables) {}

  void add(const std::vector<Rational>& normal, int outward, const Rational& bound, bool is_strict) {
    Linear sum;
    std::vector<double>& rounded = normals_.emplace_back();
    for (std::size_t v = 0; v < variables_; ++v) {
      sum.add(Linear::of(fmt::format("x{}", v)), normal[v]);
      rounded.push_back(normal[v].to_double());
    }
    const Relation relation = is_strict ? Relation::kLess : Relation::kLessEqual;
    exact_.push_back(comparison({sum, outward > 0 ? relation : mirrored(relation), Linear::of(bound)}));
    half_spaces_.push_back({rounded, outward, bound.to_double()});
  }

  /// Gives the verdict, once Z3 or exact arithmetic has confirmed all that was claimed.
  Verdict checked_verdict(Solver& z3, bool checks_core) const {
    const auto found = intersect(half_spaces_, {std::vector(variables_, 0.5), std::vector(variables_, 2.0)});
    if (found.verdict == Verdict::kSat) {
      Point point;
      for (std::size_t v = 0; v < variables_; ++v) point[fmt::format("x{}", v)] = Rational::of_binary(found.point[v]);
      EXPECT_TRUE(holds(conjunction(exact_), point));
    }
    if (found.verdict != Verdict::kUnsat) return found.verdict;
    std::vector<Formula> core;
    for (const std::size_t i : found.clashing) core.push_back(exact_[i]);
    EXPECT_EQ(z3.check(conjunction(core)), Verdict::kUnsat);
    for (std::size_t left_out = 0; checks_core && left_out < core.size(); ++left_out) {
      std::vector<Formula> rest = core;
      rest[left_out] = constant(true);
      EXPECT_EQ(z3.check(conjunction(rest)), Verdict::kSat);
    }
    return found.verdict;
  }

 private:
  std::size_t variables_;
  std::vector<std::vector<double>> normals_;
  std::vector<Formula> exact_;
  std::vector<RoundedHalfSpace> half_spaces_;
};

/// In hundredths, which doubles cannot hold, and never zero.
std::vector<Rational> decimals(std::size_t count, Random& random) {
  std::vector<Rational> numbers(count);
  for (Rational& number : numbers) number = (Rational::of_count(2 * random.below(300)) - 299) / 100;
  return numbers;
}

Rational dot(const std::vector<Rational>& a, const std::vector<Rational>& b) {
  Rational sum;
  for (std::size_t i = 0; i < a.size(); ++i) sum = sum + a[i] * b[i];
  return sum;
}

TEST(HalfSpaces, DecideNearlyAllRandomSystemsAsZ3Does) {
  Random random(1);
  Solver z3;
  std::map<Verdict, int> counts;
  for (int problem = 0; problem < 100; ++problem) {
    const std::size_t variables = 1 + random.below(5);
    LinearSystem system(variables);
    for (std::size_t rows = 1 + random.below(4 * variables); rows > 0; --rows)
      system.add(decimals(variables, random), random.below(2) == 0 ? 1 : -1, decimals(1, random)[0], rows % 2 == 0);
    ++counts[system.checked_verdict(z3, problem % 4 == 0)];
  }
  EXPECT_GT(counts[Verdict::kSat], 25);
  EXPECT_GT(counts[Verdict::kUnsat], 25);
  EXPECT_LE(counts[Verdict::kUnknown], 2);
}

// All but the last inequality are tight at one point. The last opposes a positive sum of them, and misses or passes
// that point by a gap that may be far below rounding.
TEST(HalfSpaces, AreNeverWrongWhereTheyBarelyMeetOrMiss) {
  Random random(2);
  Solver z3;
  int refuted = 0;
  for (int problem = 0; problem < 300; ++problem) {
    const std::size_t variables = 1 + random.below(4);
    const std::vector<Rational> point = decimals(variables, random);
    LinearSystem system(variables);
    std::vector<Rational> combined(variables);
    for (std::size_t row = 0; row < variables; ++row) {
      const std::vector<Rational> normal = decimals(variables, random);
      system.add(normal, 1, dot(normal, point), false);
      const Rational factor = Rational::of_count(1 + random.below(9)) / 7;
      for (std::size_t v = 0; v < variables; ++v) combined[v] = combined[v] + factor * normal[v];
    }
    const int side = problem % 3 - 1;
    const Rational gap = side * Rational::power_of_ten(-static_cast<int>(random.below(24)));
    system.add(combined, -1, dot(combined, point) + gap, false);
    const Verdict verdict = system.checked_verdict(z3, false);
    ASSERT_NE(verdict, side > 0 ? Verdict::kSat : Verdict::kUnsat) << problem;
    refuted += verdict == Verdict::kUnsat ? 1 : 0;
  }
  EXPECT_GT(refuted, 30);
}

}  // namespace
}  // namespace lpcheck::test
