#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "lib/bounds/extremes.hpp"
#include "lib/bounds/refinement.hpp"
#include "lib/logic/volume.hpp"
#include "lib/policy/cells.hpp"
#include "lib/support/parallel.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

using CurveKind = Curve::Kind;

long double precisely(Curve curve, long double x) {
  switch (curve.kind) {
    case CurveKind::kAtLeast: return std::max<long double>(x, curve.limit);
    case CurveKind::kAtMost: return std::min<long double>(x, curve.limit);
    case CurveKind::kTanh: return std::tanh(x);
    case CurveKind::kSigmoid: return 1 / (1 + std::exp(-x));
    case CurveKind::kSilu: return x / (1 + std::exp(-x));
    case CurveKind::kSoftplus: return x > 50 ? x + std::exp(-x) : std::log1p(std::exp(x));
    case CurveKind::kExp: return std::exp(x);
    case CurveKind::kLog: return std::log(x);
    case CurveKind::kSqrt: return std::sqrt(x);
    case CurveKind::kSquare: return x * x;
    case CurveKind::kReciprocal: return 1 / x;
    case CurveKind::kSin: return std::sin(x);
    case CurveKind::kCos: return std::cos(x);
    default: return std::erf(x);
  }
}

Random drawn_random() { return Random(static_cast<std::uint64_t>(pick(0, 1000000))); }

Enclosure random_side(Random& random) {
  const double low = random.normal() * std::pow(10, random.uniform(-2, 1));
  return {low, low + std::pow(10, random.uniform(-14, 1.5))};
}

TEST(Curves, ImagesAndLinesHoldEveryValue) {
  for_all(3000, [] {
    Random random = drawn_random();
    const Curve curve{static_cast<CurveKind>(pick(0, static_cast<int>(CurveKind::kErf))), random.normal()};
    const Enclosure x = random_side(random);
    const Enclosure image = curve.image(x);
    if (!image.is_bounded()) {
      EXPECT_LE(x.low, 0) << "only a pole or the end of a domain may leave it unbounded";
      return;
    }
    const auto [lower, upper] = curve.relaxed(x, image);
    for (int i = 0; i <= 64; ++i) {
      const long double at = std::min<long double>(x.low + (static_cast<long double>(x.high) - x.low) * i / 64, x.high);
      const long double value = precisely(curve, at);
      ASSERT_TRUE(image.low <= value && value <= image.high) << static_cast<int>(curve.kind) << " at " << at;
      ASSERT_TRUE(lower.slope * at + lower.offset <= value && value <= upper.slope * at + upper.offset)
          << static_cast<int>(curve.kind) << " at " << at;
    }
  });
}

TEST(Curves, SiluDipsBetweenItsEnds) {
  const Enclosure image = Curve{CurveKind::kSilu}.image({-3, 0});
  EXPECT_LE(image.low, precisely({CurveKind::kSilu}, -1.2784645427610738L));
  EXPECT_GT(image.low, -0.2785);
}

TEST(Planes, ShareIsJustBelowTheExactVolume) {
  for_all(150, [] {
    const int sides = pick(1, 6);
    Plane plane{{}, pick(-8, 8) / 8.0};
    Cell cell;
    Box box;
    std::vector<std::string> names;
    Linear sum = Linear::of(Rational::of_binary(plane.offset));
    for (int i = 0; i < sides; ++i) {
      const double low = pick(-8, 8) / 4.0;
      cell.push_back({low, low + pick(0, 8) / 4.0});
      plane.slopes.push_back(pick(-8, 8) / 4.0);
      names.push_back("x" + std::to_string(i));
      box.intersect(names.back(), {Bound{Rational::of_binary(low)}, Bound{Rational::of_binary(cell.back().high)}});
      sum.add(Linear::of(names.back()), Rational::of_binary(plane.slopes.back()));
    }
    const double exact = volume_share(comparison({sum, Relation::kLess, {}}), box, names).value().to_double();
    EXPECT_LE(plane.share_below(cell, 0), exact);
    if (sides <= 5) {
      EXPECT_NEAR(plane.share_below(cell, 0), exact, 1e-6);
    }
  });
}

/// Two or three layers, each of any kind that an imported network may have.
struct RandomNetwork {
  explicit RandomNetwork(Random& random) : graph(static_cast<std::size_t>(pick(1, 4))) {
    CellBuilder builder(graph, random);
    Signal x{&graph, Graph::kInputNode};
    if (chance(50)) x = x(Operator::kSin).then(x(Operator::kCos)).then(x / 3.0);
    for (int layer = pick(2, 3); layer > 0; --layer)
      x = activated(builder.dense("", x.width(), static_cast<std::size_t>(pick(2, 6)), 1.5, 1)(x));
    if (chance(15)) x = x(Operator::kArgMax);
    output = x.node;
    for (ValueId id = 0; id < graph.inputs(); ++id) states.push_back(id);
    network.circuit = Circuit(graph.inputs());
    outputs = network.circuit.add_graph(graph, states, slots_of(graph, output));
    network.names = {{"y", outputs.front()}};
  }

  static Signal activated(Signal x) {
    const Signal positive = x.with(Operator::kMax, 0.0);
    switch (pick(0, 10)) {
      case 0: return x(Operator::kTanh);
      case 1: return x(Operator::kSigmoid);
      case 2: return positive;
      case 3: return positive + (x.with(Operator::kMin, 0.0)(Operator::kExp) - 1.0) * 1.3;
      case 4: return x * x(Operator::kSigmoid);
      case 5: return x.with(Operator::kMax, -0.5).with(Operator::kMin, 1.0);
      case 6: return x * x(Operator::kSoftplus)(Operator::kTanh);
      case 7: return x / (x * x + 0.5)(Operator::kSqrt);
      case 8: return x.with(Operator::kMin, x.gather(std::vector<std::uint32_t>(x.width(), 0)) * -1.0);
      case 9: return x / (x.with(Operator::kMax, x * -1.0) + 1.0);
      default: return x(Operator::kErf) + (x(Operator::kSoftplus) + 0.1)(Operator::kLog);
    }
  }

  /// By the evaluator that records policies, which shares no arithmetic with the bounds.
  [[nodiscard]] std::vector<double> at(const std::vector<double>& state) const {
    Tape<double> tape(graph, {&output, 1}, 1);
    std::ranges::copy(state, tape.values(Graph::kInputNode).begin());
    tape.forward();
    return {tape.values(output).begin(), tape.values(output).end()};
  }

  Graph graph;
  NodeId output = 0;
  Network network;
  std::vector<ValueId> states;
  std::vector<ValueId> outputs;
};

std::vector<double> state_in(const Cell& cell, Random& random) {
  std::vector<double> state;
  for (const Enclosure side : cell)
    state.push_back(std::clamp(side.low + side.width() * random.uniform(-0.2, 1.2), side.low, side.high));
  return state;
}

/// The evaluator's own rounding.
constexpr double kEvaluatorError = 1e-13;

TEST(Bounder, NoSampleLeavesARangeOrAPlane) {
  for_all(400, [] {
    Random random = drawn_random();
    const RandomNetwork made(random);
    Cell cell;
    for (std::size_t i = 0; i < made.states.size(); ++i) cell.push_back(random_side(random));
    Bounder bounder(made.network.circuit, made.outputs);
    bounder.bound(cell);
    const std::vector<Weighted> sum{{made.outputs.front(), 0.3}, {made.outputs.back(), -2}};
    const Plane ceiling = bounder.ceiling(sum, 1).value();
    for (int i = 0; i < 25; ++i) {
      const std::vector<double> state = state_in(cell, random);
      const std::vector<double> values = made.at(state);
      for (std::size_t o = 0; o < values.size(); ++o) {
        const Enclosure range = bounder.range(made.outputs[o]).widened(kEvaluatorError);
        ASSERT_TRUE(range.low <= values[o] && values[o] <= range.high) << values[o];
      }
      ASSERT_LE(
          0.3 * values.front() - 2 * values.back(),
          std::inner_product(state.begin(), state.end(), ceiling.slopes.begin(), ceiling.offset) + kEvaluatorError);
    }
  });
}

TEST(Bounder, RoundingInASumIsPaidFor) {
  for_all(300, [] {
    Random random = drawn_random();
    Circuit circuit(1);
    const auto weight = [&] { return random.normal() * std::pow(10, pick(-3, 12)); };
    const std::array<double, 6> w{weight(), weight(), weight(), weight(), weight(), weight()};
    // The two branches all but cancel.
    const ValueId first = circuit.affine({0}, {w[0]}, w[1]);
    const ValueId second = circuit.affine({first}, {w[2]}, w[3]);
    const ValueId last = circuit.affine({second, first}, {w[4], -w[2] * w[4]}, w[5]);
    const double x = weight();
    const auto exact = [](double value) { return Rational::of_binary(value); };
    const Rational inner = exact(w[0]) * exact(x) + exact(w[1]);
    const Rational value =
        (inner * exact(w[2]) + exact(w[3])) * exact(w[4]) + inner * exact(-w[2] * w[4]) + exact(w[5]);
    Bounder bounder(circuit, {&last, 1});
    bounder.bound({Enclosure::at(x)});
    const Weighted term{last};
    const Enclosure range = SumBounds(bounder, {&term, 1}).range();
    EXPECT_TRUE(exact(range.low) <= value && value <= exact(range.high));
  });
}

StateBox box_of_halfwidth(std::size_t sides, int halfwidth) {
  Box box;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < sides; ++i) {
    names.push_back("x" + std::to_string(i));
    box.intersect(names.back(), {Bound{Rational(-halfwidth) / 10}, Bound{Rational(halfwidth) / 10}});
  }
  return {names, box};
}

TEST(Refinement, BracketsAndExtremesAgreeWithSampling) {
  for_all(40, [] {
    constexpr int kSamples = 600;
    Random random = drawn_random();
    const RandomNetwork made(random);
    const StateBox box = box_of_halfwidth(made.states.size(), pick(1, 20));
    const double level = made.at(state_in(box.cell(), random)).front() + 1e-6;
    const FormulaEvent event(made.network, comparison("y", Relation::kGreater, Rational::of_binary(level)));
    const Deadline never(1e9);
    Refinement cells(made.network.circuit, box, event, {.memory_bytes = chance(50) ? 2000U : 1U << 20U});
    while (!cells.exhausted() && cells.cells() < 200) cells.refine(never);
    const std::optional<Enclosure> first_state =
        ExtremeFinder(made.network.circuit, box, event, {0}).range(0, {}, Deadline(0.02));
    int above = 0;
    for (int i = 0; i < kSamples; ++i) {
      std::vector<double> state;
      for (const Enclosure side : box.cell()) state.push_back(random.uniform(side.low, side.high));
      if (made.at(state).front() <= level) continue;
      ++above;
      ASSERT_FALSE(cells.nowhere());
      ASSERT_TRUE(first_state && first_state->low <= state[0] && state[0] <= first_state->high);
    }
    const Enclosure share = cells.share().widened(2 / std::sqrt(kSamples));
    EXPECT_TRUE(share.low * kSamples <= above && above <= share.high * kSamples);
  });
}

TEST(Refinement, MeasuresADiscInAnyMemoryAndOnAnyThreads) {
  Network network{Circuit(2)};
  Circuit& circuit = network.circuit;
  network.names["r"] =
      circuit.affine({circuit.curve({CurveKind::kSquare}, 0), circuit.curve({CurveKind::kSquare}, 1)}, {1, 1}, 0);
  const StateBox box = box_of_halfwidth(2, 10);
  const FormulaEvent disc(network, comparison("r", Relation::kLessEqual, 1));
  const auto measured = [&](std::size_t bytes, std::size_t threads) {
    const ThreadLimit limit(threads);
    Refinement cells(circuit, box, disc, {.memory_bytes = bytes});
    while (cells.share().width() > 2e-6) cells.refine(Deadline(1e9));
    return std::pair(cells.share().low, cells.share().high);
  };
  for (const std::size_t bytes : {std::size_t{4000}, std::size_t{1} << 26U}) {
    const auto [low, high] = measured(bytes, 2);
    EXPECT_TRUE(low <= std::numbers::pi / 4 && std::numbers::pi / 4 <= high);
    EXPECT_EQ(measured(bytes, 1), std::pair(low, high));
  }
}

}  // namespace
}  // namespace lpcheck::test
