#include "tests/support/random_network.hpp"

#include <numeric>

#include "lib/network/tape.hpp"
#include "lib/policy/cells.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

Signal rotated(Signal x) {
  std::vector<std::uint32_t> order(x.width());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::rotate(order, order.begin() + 1);
  return x.gather(order);
}

/// Minus infinity where the neighbour is not positive. The first element is never masked.
Signal masked(Signal x) {
  const Signal never{x.graph, x.graph->filled(x.width(), -kInfinity)};
  return x.slice(0, 1).then(rotated(x).with(Operator::kGreater, 0.0).select(x, never).slice(1, x.width() - 1));
}

Signal piecewise_linear(Signal x) {
  switch (pick(0, 7)) {
    case 0: return x(Operator::kRelu);
    case 1: return x(Operator::kAbs) / 3.0;
    case 2: return x.clamped(-0.5, 1);
    case 3: return x.clamped(-kInfinity, 0.25);
    case 4: return x.with(Operator::kMin, rotated(x) * -1.0);
    case 5: return x.with(Operator::kMax, rotated(x));
    case 6: return x.with(Operator::kGreater, rotated(x)).select(x * 2.0, rotated(x));
    default: return masked(x).with(Operator::kMax, rotated(x));
  }
}

Signal smooth(Signal x) {
  switch (pick(0, 9)) {
    case 0: return x(Operator::kTanh);
    case 1: return x(Operator::kSigmoid);
    case 2: return x(Operator::kElu);
    case 3: return x(Operator::kRelu) + (x.clamped(-kInfinity, 0)(Operator::kExp) - 1.0) * 1.3;
    case 4: return x(Operator::kSilu);
    case 5: return x * x(Operator::kSoftplus)(Operator::kTanh);
    case 6: return x / (x * x + 0.5)(Operator::kSqrt);
    case 7: return x / (x(Operator::kAbs) + 1.0);
    case 8: return (masked(x) * 0.5 - rotated(x))(Operator::kSigmoid);
    default: return x(Operator::kErf) + (x(Operator::kSoftplus) + 0.1)(Operator::kLog);
  }
}

}  // namespace

Random drawn_random() { return Random(static_cast<std::uint64_t>(pick(0, 1000000))); }

Enclosure random_side(Random& random) {
  const double low = random.normal() * std::pow(10, random.uniform(-2, 1));
  return {low, low + std::pow(10, random.uniform(-14, 1.5))};
}

std::vector<double> state_in(const IntervalBox& box, Random& random) {
  std::vector<double> state;
  for (const Enclosure side : box)
    state.push_back(std::clamp(side.low + side.width() * random.uniform(-0.2, 1.2), side.low, side.high));
  return state;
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

RandomNetwork::RandomNetwork(Random& random, Layers layers, Size size)
    : network{Graph(static_cast<std::size_t>(pick(1, 4)))} {
  Graph& graph = network.graph;
  CellBuilder builder(graph, random);
  const auto is_smooth = [&] { return layers == Layers::kAny && chance(50); };
  Signal x{&graph, Graph::kInputNode};
  if (is_smooth()) x = x(Operator::kSin).then(x(Operator::kCos)).then(x / 3.0);
  for (int layer = pick(2, 3); layer > 0; --layer) {
    const double scale = size.decades > 0 ? std::pow(10, random.uniform(-size.decades, size.decades)) : 1;
    x = builder.dense("", x.width(), static_cast<std::size_t>(pick(2, size.widest)), 1.5 * scale, 1)(x);
    if (layers == Layers::kRelu) {
      if (layer > 1) x = x(Operator::kRelu);
    } else {
      x = is_smooth() ? smooth(x) : piecewise_linear(x);
    }
  }
  if (layers != Layers::kRelu && chance(20)) x = (chance(50) ? masked(x) : x + rotated(x) * 0.3)(Operator::kArgMax);
  output = x.node;
  outputs.assign(graph.values_of(output).begin(), graph.values_of(output).end());
  network.names = {{"y", outputs.front()}, {"z", outputs.back()}};
  for (ValueId id = 0; id < graph.inputs(); ++id) network.names["x" + std::to_string(id)] = id;
}

std::vector<double> RandomNetwork::at(const std::vector<double>& state) const {
  Tape<double> tape(network.graph, {&output, 1}, 1);
  std::ranges::copy(state, tape.values(Graph::kInputNode).begin());
  tape.forward();
  return {tape.values(output).begin(), tape.values(output).end()};
}

}  // namespace lpcheck::test
