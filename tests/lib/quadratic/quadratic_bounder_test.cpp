#include "lib/quadratic/quadratic_bounder.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "lib/network/tape.hpp"
#include "lib/quadratic/cube.hpp"
#include "lib/search/attack.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

NodeId random_layer(Graph& graph, NodeId from, std::size_t width, Random& random) {
  std::vector<double> weights((graph.width(from) + 1) * width);
  for (double& weight : weights) weight = 1.5 * random.normal() / std::sqrt(graph.width(from));
  return graph.linear(from, graph.add_weights(fmt::format("w{}", graph.nodes().size()), weights, true), width);
}

/// The greatest value that an attack finds.
double attacked_peak(const Graph& graph, const IntervalBox& box, const std::vector<Weighted>& sum, Random& random) {
  const Cases cases{{{sum}}, {{0}}};
  Attack attack(graph, cases, box);
  std::vector<Candidate> starts;
  for (std::size_t i = 0; i < Attack::kBatch; ++i) starts.push_back(attack.random_start(random, i % 2 == 0));
  attack.climb(starts, 30, 0.1, Deadline::never());
  std::vector<NodeId> nodes;
  for (const Weighted& term : sum) nodes.push_back(graph.slot_of(term.value).node);
  Tape<double> tape(graph, nodes, 1);
  std::ranges::copy(std::ranges::max(starts, {}, &Candidate::margin).state, tape.values(Graph::kInputNode).begin());
  tape.forward();
  double total = 0;
  for (const auto [value, weight] : sum)
    total += weight * tape.values(graph.slot_of(value).node)[graph.slot_of(value).index];
  return total;
}

IntervalBox box_around_random_state(std::size_t sides, double radius, Random& random) {
  IntervalBox box;
  for (std::size_t i = 0; i < sides; ++i) box.push_back(Enclosure::at(random.normal()).widened(radius));
  return box;
}

TEST(Cube, NoCornerOrInnerPointPassesThePeak) {
  for_all(60, [] {
    Random random = drawn_random();
    const std::size_t size = 1 + random.below(30);
    quadratic::CubeQuadratic form{std::vector<double>(size), quadratic::Matrix(size, size)};
    const double bend = std::pow(10, random.uniform(-3, 1));
    for (std::size_t j = 0; j < size; ++j) {
      form.slopes[j] = chance(20) ? 0 : random.normal();
      for (std::size_t i = 0; i <= j; ++i) form.curvature(i, j) = form.curvature(j, i) = bend * random.normal();
    }
    const double peak = std::min(quadratic::peak_of(form).bound, quadratic::quick_peak_of(form));
    std::vector<double> u(size);
    for (int sweep = 0; sweep < 5; ++sweep) {
      for (std::size_t j = 0; j < size; ++j) {
        u[j] = 0;
        const double slope = form.slopes[j] + 2 * quadratic::dot(form.curvature.column(j), u);
        u[j] = form.curvature(j, j) < 0 ? std::clamp(-slope / (2 * form.curvature(j, j)), -1.0, 1.0)
                                        : std::copysign(1.0, slope);
      }
    }
    const double reached = quadratic::dot(form.slopes, u) + quadratic::dot(quadratic::times(form.curvature, u), u);
    ASSERT_LE(reached, peak);
    ASSERT_LE(peak, 2.5 * reached + bend);
  });
}

/// Any activation, with clipped inputs, shortcuts, gates and a squashed output now and then.
NodeId random_wiring(Graph& graph, Random& random) {
  using enum Operator;
  NodeId last = chance(30) ? graph.clamp(Graph::kInputNode, -1.5, 1.5) : Graph::kInputNode;
  for (std::size_t layers = 1 + random.below(4); layers > 0; --layers) {
    const std::array functions{kRelu, kElu, kSilu, kTanh, kSigmoid, kAbs, kSin, kSoftplus, kSquare};
    const std::size_t width = 3 + random.below(30);
    const NodeId sums = random_layer(graph, last, width, random);
    NodeId next =
        chance(10) ? graph.clamp(sums, -0.3, 0.2) : graph.apply(functions[random.below(functions.size())], sums);
    if (chance(5)) next = graph.apply(kMultiply, next, random_layer(graph, last, width, random));
    last = chance(25) ? graph.concat({next, last}) : next;
  }
  last = random_layer(graph, last, 2, random);
  return chance(40) ? graph.apply(kTanh, last) : last;
}

TEST(QuadraticBounder, NoAttackPassesABound) {
  int tight = 0;
  for_all(300, [&] {
    Random random = drawn_random();
    Graph graph(10 + random.below(6));
    const std::span<const ValueId> outputs = graph.values_of(random_wiring(graph, random));
    std::vector<Weighted> sum{{outputs[0], random.normal()}};
    if (chance(30)) sum.push_back({outputs[1], random.normal()});
    if (chance(30)) sum.push_back({0, random.normal()});
    IntervalBox box = box_around_random_state(graph.inputs(), std::pow(10, random.uniform(-4, 0)), random);
    if (chance(30)) box[0] = Enclosure::at(box[0].low);

    const std::vector<ValueId> wanted{0, outputs[0], outputs[1]};
    Bounder bounder(graph, wanted);
    bounder.bound(box);
    QuadraticBounder quadratic(bounder, wanted);
    if (!quadratic.take_box()) return;
    const double reached = attacked_peak(graph, box, sum, random);
    const double bound = quadratic.upper_bound(sum, chance(50) ? std::optional(reached) : std::nullopt);
    ASSERT_LE(reached, bound + 1e-13);
    tight += bound - reached < 1e-3 * bounder.range(sum).width() ? 1 : 0;
  });
  // A bound that was wrong by a little would show only in these.
  EXPECT_GE(tight, 100);
}

TEST(QuadraticBounder, LeavesAFractionOfAPlanesExcessOnWideNetworks) {
  for (const Operator function : {Operator::kSilu, Operator::kElu, Operator::kRelu}) {
    Random random(1);
    Graph graph(24);
    NodeId last = Graph::kInputNode;
    for (const std::size_t width : {128, 64, 32})
      last = graph.apply(function, random_layer(graph, last, width, random));
    const std::vector<ValueId> wanted{graph.values_of(random_layer(graph, last, 1, random)).front()};
    const std::vector<Weighted> sum{{wanted.front()}};
    const IntervalBox box = box_around_random_state(graph.inputs(), 0.06, random);
    Bounder bounder(graph, wanted);
    bounder.bound(box);
    const double reached = attacked_peak(graph, box, sum, random);
    const double plane = bounder.linear_upper_bound(sum, 1).value().peak(box);
    QuadraticBounder quadratic(bounder, wanted);
    ASSERT_TRUE(quadratic.take_box());
    const double bound = quadratic.upper_bound(sum);
    EXPECT_LE(reached, bound);
    EXPECT_LE(bound - reached, (plane - reached) / 3) << operator_info(function).name;
  }
}

}  // namespace
}  // namespace lpcheck::test
