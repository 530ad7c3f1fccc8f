#include "lib/bounds/bounder.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "lib/policy/cells.hpp"
#include "lib/search/event.hpp"
#include "lib/support/error.hpp"
#include "tests/support/plain_bounder.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

/// The evaluator's own rounding.
constexpr double kEvaluatorError = 1e-12;

IntervalBox random_box(const RandomNetwork& made, Random& random) {
  IntervalBox sides;
  for (std::size_t i = 0; i < made.network.graph.inputs(); ++i) sides.push_back(random_side(random));
  return sides;
}

/// The level is so near that the optimisation does not give up.
Plane optimised_plane(Bounder& bounder, std::span<const Weighted> sum) {
  const double peak = bounder.linear_upper_bound(sum, 1).value().peak(bounder.box());
  const double level = peak - 0.05 * bounder.range(sum).width();
  return bounder.optimised_upper_bounds(std::array{Objective{sum}}, {&level, 1}).front().value();
}

TEST(Bounder, NoSampleLeavesARangeOrAPlane) {
  for_all(1500, [] {
    Random random = drawn_random();
    const RandomNetwork made(random, RandomNetwork::Layers::kAny, {.widest = chance(5) ? 40 : 6});
    IntervalBox sides = random_box(made, random);
    Bounder bounder(made.network.graph, made.outputs);
    bounder.bound(sides);
    if (chance(50)) {
      sides.front().high = sides.front().middle();
      bounder.bound(sides, Phases(bounder.phases()));
    }
    const std::vector<Weighted> sum{{made.outputs.front(), 0.3}, {made.outputs.back(), -2}};
    const Plane plane = chance(50) ? bounder.linear_upper_bound(sum, 1).value() : optimised_plane(bounder, sum);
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

/// The mean distance between the planes around the first output, over a box whose middle is 0.
template <typename AnyBounder>
double gap_between_planes(const RandomNetwork& made, const IntervalBox& sides) {
  AnyBounder bounder(made.network.graph, made.outputs);
  bounder.bound(sides);
  const std::array sum{Weighted{made.outputs.front()}};
  return bounder.linear_upper_bound(sum, 1).value().offset + bounder.linear_upper_bound(sum, -1).value().offset;
}

TEST(Bounder, IsAsTightAsThePlainOne) {
  for (const auto layers : {RandomNetwork::Layers::kRelu, RandomNetwork::Layers::kAny}) {
    double log_ratios = 0;
    for_all(200, [&] {
      Random random = drawn_random();
      const RandomNetwork made(random, layers, {.widest = 24});
      const IntervalBox sides = box_of_halfwidth(made.network.graph.inputs(), pick(1, 10)).enclosure();
      const double ratio =
          (gap_between_planes<Bounder>(made, sides) + 1e-9) / (gap_between_planes<PlainBounder>(made, sides) + 1e-9);
      // For ReLU the two draw the same lines, and differ only in which ranges they trouble to narrow.
      if (layers == RandomNetwork::Layers::kRelu) {
        EXPECT_NEAR(ratio, 1, 1e-3);
      }
      log_ratios += std::log(ratio);
    });
    EXPECT_LT(log_ratios / 200, 0.01);
  }
}

TEST(Bounder, PlanesCloseInOnASmoothNetworkWithTheSquareOfTheWidth) {
  Random random(1);
  Graph graph(2);
  CellBuilder builder(graph, random);
  for (const Operator op :
       {Operator::kTanh, Operator::kSigmoid, Operator::kSilu, Operator::kElu, Operator::kSoftplus}) {
    const Signal hidden = builder.dense("", 2, 20, 1.5, 1)({&graph, Graph::kInputNode})(op);
    const std::array sum{Weighted{graph.value_of({builder.dense("", 20, 20, 1.5, 1)(hidden)(op).node})}};
    Bounder bounder(graph, {&sum.front().value, 1});
    for (const double width : {1e-1, 1e-2, 1e-4}) {
      bounder.bound({{-width, width}, {-width, width}});
      EXPECT_LT(bounder.linear_upper_bound(sum, 1).value().offset + bounder.linear_upper_bound(sum, -1).value().offset,
                20 * width * width);
    }
  }
}

TEST(Bounder, OptimisedSlopesFindTheBestLine) {
  // x / 2 - relu(x) is at most 0. The closest line below the ReLU, of slope 1, lets it reach 1 / 2.
  Graph graph(1);
  const ValueId relu = graph.value_of({Signal{&graph, Graph::kInputNode}(Operator::kRelu).node});
  const std::array sum{Weighted{0, 0.5}, Weighted{relu, -1}};
  Bounder bounder(graph, {&relu, 1});
  bounder.bound({{-1, 2}});
  EXPECT_NEAR(bounder.linear_upper_bound(sum, 1).value().peak(bounder.box()), 0.5, 1e-12);
  const std::optional<Plane> best = bounder.optimised_upper_bounds(std::array{Objective{sum}}, std::array{0.0}).front();
  EXPECT_THAT(best.value().peak(bounder.box()), testing::AllOf(testing::Ge(0), testing::Le(0.1 + 1e-12)));
}

TEST(Bounder, SplitsTheSideThatCausesTheRelaxationError) {
  Graph graph(2);
  const Signal inputs{&graph, Graph::kInputNode};
  const std::array sum{
      Weighted{graph.value_of({(inputs.slice(0, 1) * 3.0 + inputs.slice(1, 1)(Operator::kAbs)).node})}};
  const IntervalBox box{{-1, 1}, {-1, 1}};
  Bounder bounder(graph, {&sum.front().value, 1});
  bounder.set_whole(box);
  bounder.bound(box);
  EXPECT_EQ(bounder.side_to_split(std::array{Objective{sum}}, box), 1);
}

/// Exactly, for a network of linear maps and ReLUs.
Rational exact_output(const RandomNetwork& made, const std::vector<double>& state) {
  std::map<ValueId, Rational> values;
  for (ValueId input = 0; input < state.size(); ++input) values[input] = Rational::of_binary(state[input]);
  const Elements elements(made.network.graph, made.outputs);
  for (const Element& element : elements.in_order()) {
    Rational value = Rational::of_binary(element.constant);
    for (std::size_t k = 0; k < element.weights.size(); ++k)
      value = value + Rational::of_binary(element.weights[k]) * values.at(element.operands[k]);
    values[element.id] = element.activation == nullptr ? value : std::max(values.at(element.operands[0]), Rational(0));
  }
  return values.at(made.outputs.front());
}

TEST(Bounder, HoldsInExactArithmeticWithHugeAndTinyWeightsAndFlatBoxes) {
  for_all(300, [] {
    Random random = drawn_random();
    const RandomNetwork made(random, RandomNetwork::Layers::kRelu, {.widest = 10, .decades = 25});
    IntervalBox sides = random_box(made, random);
    for (Enclosure& side : sides) side.high = chance(50) ? side.low : side.high;
    Bounder bounder(made.network.graph, made.outputs);
    bounder.bound(sides);
    const Enclosure range = bounder.range(made.outputs.front());
    const Plane plane = optimised_plane(bounder, std::array{Weighted{made.outputs.front()}});
    for (int i = 0; i < 3; ++i) {
      const std::vector<double> state = state_in(sides, random);
      const Rational value = exact_output(made, state);
      Rational height = Rational::of_binary(plane.offset);
      for (std::size_t k = 0; k < state.size(); ++k)
        height = height + Rational::of_binary(plane.slopes[k]) * Rational::of_binary(state[k]);
      ASSERT_TRUE(Rational::of_binary(range.low) <= value && value <= Rational::of_binary(range.high));
      ASSERT_TRUE(value <= height);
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
    const Enclosure range = SumBounds::of(bounder, std::array{std::span<const Weighted>(&term, 1)}).front().range();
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
