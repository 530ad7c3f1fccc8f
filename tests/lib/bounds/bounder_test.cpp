#include "lib/bounds/bounder.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "lib/search/event.hpp"
#include "lib/support/error.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

/// The evaluator's own rounding.
constexpr double kEvaluatorError = 1e-12;

TEST(Bounder, NoSampleLeavesARangeOrAPlane) {
  for_all(1500, [] {
    Random random = drawn_random();
    const RandomNetwork made(random);
    IntervalBox sides;
    for (std::size_t i = 0; i < made.network.graph.inputs(); ++i) sides.push_back(random_side(random));
    Bounder bounder(made.network.graph, made.outputs);
    bounder.bound(sides);
    const std::vector<Weighted> sum{{made.outputs.front(), 0.3}, {made.outputs.back(), -2}};
    const Plane plane = bounder.linear_upper_bound(sum, 1).value();
    for (int i = 0; i < 25; ++i) {
      const std::vector<double> state = state_in(sides, random);
      const std::vector<double> values = made.at(state);
      for (std::size_t o = 0; o < values.size(); ++o) {
        const Enclosure range = bounder.range(made.outputs[o]).widened(kEvaluatorError);
        ASSERT_TRUE(range.low <= values[o] && values[o] <= range.high) << values[o];
      }
      ASSERT_LE(0.3 * values.front() - 2 * values.back(),
                std::inner_product(state.begin(), state.end(), plane.slopes.begin(), plane.offset) + kEvaluatorError);
    }
  });
}

TEST(Bounder, RoundingInASumIsPaidFor) {
  for_all(300, [] {
    Random random = drawn_random();
    Graph graph(1);
    const auto affine = [&](NodeId operand, const std::vector<double>& weights_and_bias) {
      return graph.linear(operand, graph.add_weights("", weights_and_bias, false), 1);
    };
    const auto weight = [&] { return random.normal() * std::pow(10, pick(-3, 12)); };
    const std::array<double, 6> w{weight(), weight(), weight(), weight(), weight(), weight()};
    // The two branches all but cancel.
    const NodeId first = affine(Graph::kInputNode, {w[0], w[1]});
    const NodeId second = affine(first, {w[2], w[3]});
    const ValueId last = graph.value_of({affine(graph.concat({second, first}), {w[4], -w[2] * w[4], w[5]})});
    const double x = weight();
    const auto exact = [](double value) { return Rational::of_binary(value); };
    const Rational inner = exact(w[0]) * exact(x) + exact(w[1]);
    const Rational value =
        (inner * exact(w[2]) + exact(w[3])) * exact(w[4]) + inner * exact(-w[2] * w[4]) + exact(w[5]);
    Bounder bounder(graph, {&last, 1});
    bounder.bound({Enclosure::at(x)});
    const Weighted term{last};
    const Enclosure range = SumBounds(bounder, {&term, 1}).range();
    EXPECT_TRUE(exact(range.low) <= value && value <= exact(range.high));
  });
}

Enclosure range_over(Signal x, const IntervalBox& box) {
  const ValueId value = x.graph->value_of({x.node});
  Bounder bounder(*x.graph, {&value, 1});
  bounder.bound(box);
  return bounder.range(value);
}

TEST(Bounder, ABranchThatIsNotTakenMayBeUndefined) {
  Graph graph(1);
  const Signal x{&graph, Graph::kInputNode};
  const Signal safe = x.with(Operator::kGreater, 0.0).select(x(Operator::kLog), x);
  EXPECT_EQ(range_over(safe, {{-2, -1}}).high, -1);
  EXPECT_FALSE(range_over(safe, {{-1, 1}}).is_bounded());
}

TEST(Bounder, InfinitiesThatMayCancelAreUndefined) {
  Graph graph(1);
  const Signal x{&graph, Graph::kInputNode};
  const Signal masked = x.select(x, {&graph, graph.filled(1, -kInfinity)});
  EXPECT_NEAR(range_over((masked + 1.0)(Operator::kExp), {{-1, 1}}).high, std::exp(2), 1e-9);
  EXPECT_FALSE(range_over(masked, {{-1, 1}}).is_bounded());
  EXPECT_FALSE(range_over((masked - masked)(Operator::kTanh), {{-1, 1}}).is_bounded());
  EXPECT_FALSE(range_over((masked * 0.0)(Operator::kTanh), {{-1, 1}}).is_bounded());
}

TEST(Bounder, AComparisonSeesWhatItsOperandsShare) {
  Graph graph(1);
  const Signal x{&graph, Graph::kInputNode};
  EXPECT_EQ(range_over((x + 0.1).with(Operator::kGreater, x), {{-5, 5}}).low, 1);
  const Enclosure best = range_over(x.then(x + 0.2).then(x + 0.1)(Operator::kArgMax), {{-5, 5}});
  EXPECT_EQ(std::pair(best.low, best.high), std::pair(1.0, 1.0));
}

TEST(Bounder, NamesAnOperatorThatItCannotBound) {
  const Graph recurrent(1, 1);
  EXPECT_THAT([&] { require_boundable(recurrent, recurrent.values_of(Graph::kMemoryNode)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("(memory)")));
}

}  // namespace
}  // namespace lpcheck::test
