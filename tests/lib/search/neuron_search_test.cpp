// Z3 is too slow an oracle here, so the networks spell formulas whose truth a loop over all assignments gives.
#include <gmock/gmock.h>

#include "lib/network/tape.hpp"
#include "lib/search/lattice.hpp"
#include "lib/search/neurons/neuron_search.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

Signal dense_layer(Signal input, std::vector<double> weights, const std::vector<double>& biases) {
  weights.insert(weights.end(), biases.begin(), biases.end());
  return {input.graph, input.graph->linear(input.node, input.graph->add_weights("", weights, false), biases.size())};
}

double first_value_at(const Graph& graph, ValueId value, const std::vector<double>& state) {
  const Slot slot = graph.slot_of(value);
  Tape<double> tape(graph, {&slot.node, 1}, 1);
  std::ranges::copy(state, tape.values(Graph::kInputNode).begin());
  tape.forward();
  return tape.values(slot.node)[slot.index];
}

/// Less how far clauses of three literals are from holding, and inputs from 0 or 1. It is 0 just at a solution.
ValueId add_formula(Graph& graph, Random& random, std::size_t clauses) {
  const std::size_t inputs = graph.inputs();
  std::vector<double> weights(clauses * inputs);
  std::vector<double> biases(clauses, 1);
  for (std::size_t c = 0; c < clauses; ++c) {
    for (int literal = 0; literal < 3; ++literal) {
      const bool is_negated = random.uniform() < 0.5;
      weights[c * inputs + random.below(inputs)] += is_negated ? 1 : -1;
      biases[c] -= is_negated ? 1 : 0;
    }
  }
  const Signal x{&graph, Graph::kInputNode};
  const Signal faults = dense_layer(x, weights, biases)(Operator::kRelu).then(x - (x * 2.0 - 1.0)(Operator::kRelu));
  return graph.values_of(dense_layer(faults, std::vector<double>(faults.width(), -1), {0}).node)[0];
}

TEST(NeuronSearch, DecidesWhatTryingEveryCornerDoes) {
  constexpr std::size_t kInputs = 9;
  std::array<int, 2> seen{};
  for_all(30, [&] {
    Random random = drawn_random();
    Graph graph(kInputs);
    const ValueId output = add_formula(graph, random, 25 + random.below(30));
    bool is_satisfiable = false;
    for (unsigned corner = 0; corner < 1U << kInputs; ++corner) {
      std::vector<double> state;
      for (std::size_t i = 0; i < kInputs; ++i) state.push_back((corner >> i) & 1U);
      is_satisfiable = is_satisfiable || first_value_at(graph, output, state) == 0;
    }
    ++seen.at(is_satisfiable ? 1 : 0);

    const Cases cases{{{{{output, 1}}, -0.01}}, {{0}}};
    const IntervalBox box(kInputs, {0, 1});
    NeuronSearch search(std::make_shared<Layers>(graph, cases.watched()), cases, OpenBox::roots(box, cases));
    search.advance(kInfinity, Deadline::never());
    EXPECT_EQ(search.nowhere(), !is_satisfiable);
    const std::vector<Candidate> solutions = search.take_solutions();
    ASSERT_EQ(solutions.size(), is_satisfiable ? 1 : 0);
    for (const Candidate& solution : solutions) EXPECT_GE(first_value_at(graph, output, solution.state), -0.0101);
  });
  EXPECT_THAT(seen, testing::Each(testing::Gt(3)));
}

TEST(NeuronSearch, NeverRulesOutAValueThatIsReached) {
  for_all(150, [] {
    Random random = drawn_random();
    const RandomNetwork made(random,
                             chance(50) ? RandomNetwork::Layers::kPiecewiseLinear : RandomNetwork::Layers::kAny);
    const Graph& graph = made.network.graph;
    IntervalBox box;
    for (std::size_t i = 0; i < graph.inputs(); ++i) box.push_back(random_side(random));
    double greatest = -kInfinity;
    for (int tried = 0; tried < 100; ++tried) greatest = std::max(greatest, made.at(state_in(box, random)).front());
    if (!std::isfinite(greatest)) return;
    const Cases cases{{{{{made.outputs.front(), 1}}, greatest - 1e-9 * (1 + std::abs(greatest))}}, {{0}}};
    NeuronSearch search(std::make_shared<Layers>(graph, cases.watched()), cases, OpenBox::roots(box, cases));
    search.advance(kInfinity, Deadline::never());
    EXPECT_FALSE(search.nowhere());
  });
}

/// Of each two neighbours, by four ReLUs.
Signal spelt_extremes(Signal values, Random& random) {
  const std::size_t pairs = values.width() / 2;
  std::vector<double> inner(4 * pairs * values.width());
  std::vector<double> outer(pairs * 4 * pairs);
  for (std::size_t neuron = 0; neuron < 4 * pairs; neuron += 4) {
    const double sign = random.uniform() < 0.5 ? -0.5 : 0.5;
    for (std::size_t k = 0; k < 4; ++k) {
      inner[(neuron + k) * values.width() + neuron / 2] = k % 2 == 0 ? 1 : -1;
      inner[(neuron + k) * values.width() + neuron / 2 + 1] = k == 0 || k == 3 ? 1 : -1;
      outer[neuron / 4 * 4 * pairs + neuron + k] = k == 0 ? 0.5 : k == 1 ? -0.5 : sign;
    }
  }
  const Signal neurons = dense_layer(values, inner, std::vector<double>(4 * pairs))(Operator::kRelu);
  return dense_layer(neurons, outer, std::vector<double>(pairs));
}

TEST(Lattice, ComputesWhatTheRelusDo) {
  for_all(30, [] {
    Random random = drawn_random();
    const auto drawn = [&](std::size_t count) {
      std::vector<double> numbers(count);
      for (double& number : numbers) number = random.uniform(-1, 1);
      return numbers;
    };
    Graph graph(2);
    Signal values = dense_layer({&graph, Graph::kInputNode}, drawn(32), drawn(16));
    while (values.width() > 1) values = spelt_extremes(values, random);
    const ValueId output = graph.values_of(values.node)[0];
    const std::optional<RewrittenCases> lattice = as_lattice(graph, {{{{{output, 1}}, 0}}, {{0}}});
    ASSERT_TRUE(lattice);
    for (int tried = 0; tried < 20; ++tried) {
      const std::vector<double> state = drawn(2);
      EXPECT_NEAR(first_value_at(lattice->graph, lattice->cases.watched().at(0), state),
                  first_value_at(graph, output, state), 1e-12);
    }
  });
}

}  // namespace
}  // namespace lpcheck::test
