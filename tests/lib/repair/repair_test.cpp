// The depth of a violation against exact arithmetic, and the gradients that repair follows against finite differences.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "grammar/parser.hpp"
#include "lib/policy/cells.hpp"
#include "lib/repair/fine_tuner.hpp"

namespace lpcheck::test {
namespace {

/// From x and y through one tanh layer to the actions a0, a1 and a2.
Policy small_policy() {
  Policy policy{Graph(2)};
  Random random(1);
  CellBuilder cells(policy.graph, random);
  const Signal hidden = cells.dense("hidden", 2, 4, 1.5, 0.5)({&policy.graph, Graph::kInputNode})(Operator::kTanh);
  policy.action = cells.dense("output", 4, 3, 1, 0.1)(hidden).node;
  policy.layers = {{"hidden", {{{hidden.node, 0}}}}};
  return policy;
}

/// It also names a clipped a0, and the position of the greatest action.
Network network_of(const Policy& policy) {
  Network network{policy.graph, {{"x", 0}, {"y", 1}}};
  Graph& graph = network.graph;
  for (std::uint32_t a = 0; a < 3; ++a) network.names[fmt::format("a{}", a)] = graph.value_of({policy.action, a});
  network.names["clipped"] = graph.value_of({graph.clamp(policy.action, -0.25, 0.25)});
  network.names["choice"] = graph.value_of({graph.add({Operator::kArgMax, 1, {policy.action}})});
  return network;
}

Formula formula_of(const std::string& text) {
  const std::vector<std::string> names{"x", "y", "a0", "a1", "a2", "clipped", "choice"};
  return parse_query(text, Program(), "test", names).formula;
}

Rows states_in_square(std::size_t count) {
  Random random(2);
  Rows states(count);
  for (std::vector<double>& state : states) state = {random.uniform(-1, 1), random.uniform(-1, 1)};
  return states;
}

double depth_at(const DifferentiableFormula& depth, const Graph& graph, const std::vector<double>& state) {
  return depth.at(state, evaluate_slots(graph, depth.outputs(), {state}).front()).value;
}

/// By each of the first `count` weights.
std::vector<double> central_differences(Graph graph, std::size_t count,
                                        const std::function<double(const Graph&)>& loss) {
  constexpr double kStep = 1e-6;
  std::vector<double> slopes;
  for (double& weight : graph.weights().first(count)) {
    weight += kStep;
    const double above = loss(graph);
    weight -= 2 * kStep;
    slopes.push_back((above - loss(graph)) / (2 * kStep));
    weight += kStep;
  }
  return slopes;
}

constexpr std::array kFormulas{"a0 > 0.1",
                               "x > 0 and a0 - 2*a1 + y <= 0.2",
                               "not (a0 < 0 and a1 < 0 or a2 > 0.1)",
                               "clipped > 0.1 or clipped > 0.3",
                               "clipped + a1 > 0",
                               "choice != 1",
                               "y < 0.5 and choice >= 1"};

TEST(DifferentiableFormula, IsPositiveExactlyWhereTheFormulaHolds) {
  const Network network = network_of(small_policy());
  const Rows states = states_in_square(60);
  for (const std::string text : kFormulas) {
    const Formula formula = formula_of(text);
    const DifferentiableFormula depth(network, formula, states);
    std::size_t holding = 0;
    for (const std::vector<double>& state : states) {
      Point point;
      for (const std::string& name : variables(formula)) {
        const Slot slot = network.graph.slot_of(network.names.at(name));
        point[name] = Rational::of_binary(evaluate_slots(network.graph, {slot}, {state})[0][0]);
      }
      ASSERT_EQ(depth_at(depth, network.graph, state) > 0, holds(formula, point)) << text;
      holding += holds(formula, point) ? 1 : 0;
    }
    EXPECT_THAT(holding, testing::AllOf(testing::Gt(0U), testing::Lt(states.size()))) << text;
  }
}

TEST(RequirementPenalty, HasTheGradientOfItsHinge) {
  const Policy policy = small_policy();
  const Network network = network_of(policy);
  const Rows states = states_in_square(12);
  Random random(3);
  for (const std::string text : kFormulas) {
    // There it follows the value from before the clip on purpose, since the true slope is zero.
    if (text == "clipped + a1 > 0") continue;
    const DifferentiableFormula depth(network, formula_of(text), states);
    std::size_t violations = 0;
    for (const std::vector<double>& state : states) {
      // The weights that it is asked about need not be the network's own.
      Graph moved = network.graph;
      const std::span<double> weights = moved.weights().first(policy.graph.weights().size());
      for (double& weight : weights) weight += 0.02 * random.normal();
      const double here = depth_at(depth, moved, state);
      if (here < 0 && here > -0.1) continue;  // within the margin, the hinge may have begun
      violations += here > 0 ? 1 : 0;

      // In a box of one state, all the states that the penalty draws are that one.
      const Violation violation{formula_of(text), {Enclosure::at(state[0]), Enclosure::at(state[1])}};
      std::vector<double> gradient(weights.size());
      RequirementPenalty(network, 0, {violation}, states).add_gradient(weights, gradient, random);
      const auto hinge = [&](const Graph& graph) { return std::max(0.0, depth_at(depth, graph, state)); };
      ASSERT_THAT(gradient,
                  testing::Pointwise(testing::DoubleNear(1e-3), central_differences(moved, weights.size(), hinge)))
          << text;
    }
    EXPECT_GT(violations, 0U) << text;
  }
}

Steps steps_at(const Rows& states) { return {{}, states, states, std::vector<std::size_t>(states.size())}; }

// Adam's first update moves each weight against the sign of its gradient.
TEST(FineTuner, DescendsTheSquaredErrorOfImitation) {
  const Policy policy = small_policy();
  const ActionSpace actions = ActionSpace::of(policy, nullptr, nullptr);
  const Steps steps = steps_at(states_in_square(1));
  Graph moved = policy.graph;
  Random random(4);
  for (double& weight : moved.weights()) weight += 0.2 * random.normal();
  const std::vector<double> wanted = evaluate_slots(policy.graph, actions.outputs, steps.states)[0];
  const std::vector<double> slopes = central_differences(moved, moved.weights().size(), [&](const Graph& graph) {
    const std::vector<double> given = evaluate_slots(graph, actions.outputs, steps.states)[0];
    return std::pow(std::hypot(given[0] - wanted[0], given[1] - wanted[1], given[2] - wanted[2]), 2);
  });
  FineTuner tuner(policy, actions, std::vector(slopes.size(), true), 0);
  tuner.set_weights(moved.weights());
  tuner.train({steps, 1, 1e-3});
  for (std::size_t w = 0; w < slopes.size(); ++w)
    EXPECT_LT((tuner.weights()[w] - moved.weights()[w]) * slopes[w], 0) << w;
}

TEST(FineTuner, MendsAViolationAndKeepsFrozenWeights) {
  const Policy policy = small_policy();
  const Network network = network_of(policy);
  const Steps steps = steps_at(states_in_square(100));
  const auto greatest_action = [&](const Graph& graph) {
    return std::ranges::max(evaluate_slots(graph, {{policy.action, 0}}, steps.states)).front();
  };
  ASSERT_GT(greatest_action(policy.graph), 0.2);
  RequirementPenalty penalty(network, 0, {{formula_of("a0 > 0.1"), IntervalBox(2, {-1, 1})}}, steps.states);
  std::vector trainable(policy.graph.weights().size(), true);
  trainable[0] = false;
  FineTuner tuner(policy, ActionSpace::of(policy, nullptr, nullptr), trainable, 0);
  penalty.tighten(0);
  penalty.tighten(0);
  tuner.train({steps, 150, 0.03, &penalty, &steps.states});
  Graph repaired = policy.graph;
  std::ranges::copy(tuner.weights(), repaired.weights().begin());
  EXPECT_LE(greatest_action(repaired), 0.1);
  EXPECT_EQ(tuner.weights()[0], policy.graph.weights()[0]);
}

}  // namespace
}  // namespace lpcheck::test
