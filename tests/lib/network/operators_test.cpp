#include "lib/network/operators.hpp"

#include <gmock/gmock.h>

#include "grammar/policy_codec.hpp"
#include "lib/bounds/relaxation.hpp"
#include "lib/network/fusion.hpp"
#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "tests/support/networks.hpp"

namespace lpcheck::test {
namespace {

TEST(Operators, KeepTheNumbersThatFilesHold) {
  const std::vector<std::string> stored{
      "input",      "memory",   "parameter", "linear",     "gather",  "scatter", "concat",  "add",
      "subtract",   "multiply", "divide",    "min",        "max",     "tanh",    "sigmoid", "softplus",
      "exp",        "log",      "sqrt",      "sin",        "cos",     "erf",     "argmax",  "convolution",
      "group norm", "elu",      "dropout",   "",           "greater", "select",  "relu",    "clamp",
      "silu",       "abs",      "square",    "reciprocal", "round",   "atan"};
  for (std::uint32_t number = 0; number < stored.size(); ++number) {
    const std::optional<Operator> op = stored_operator(number);
    EXPECT_EQ(op ? operator_info(*op).name : "", stored[number]);
  }
  for (const OperatorInfo& row : operator_table())
    EXPECT_EQ(&operator_info(row.op), &row) << row.name << " shares its number";
  EXPECT_THROW(operator_info(static_cast<Operator>(255)), SelfCheckError);
}

/// A new row of the table is tested by this with no change here.
TEST(Operators, EachActivationAgreesWithItsBoundsAndItsGradient) {
  for (const OperatorInfo& row : operator_table()) {
    if (row.semantics != Semantics::kActivation) continue;
    SCOPED_TRACE(row.name);
    const std::vector limits{-0.5, 2.25};
    const Activation activation = row.activation(limits);
    const Enclosure x = activation.image({-3, 3}).is_bounded() ? Enclosure{-3, 3} : Enclosure{0.5, 3};
    std::vector<double> places;
    for (int i = 0; i < 20; ++i) places.push_back(x.low + x.width() * (i + 0.4) / 20);
    Graph graph(places.size());
    const std::size_t weights = graph.add_weights("", limits, false);
    const NodeId node = graph.add({row.op, places.size(), {graph.variable("x", places)}, {}, weights});
    expect_finite_differences(graph, graph.apply(Operator::kMultiply, node, Graph::kInputNode));

    const std::vector<double> values = evaluate(graph, node, {0});
    for (std::size_t i = 0; i < places.size(); ++i) {
      EXPECT_NEAR(activation.image(Enclosure::at(places[i])).middle(), values[i], 1e-12);
      const Enclosure around = Enclosure::at(places[i]).widened(0.3).hull(Enclosure::at(places[i] + 0.7));
      const auto [lower, upper] = relax(activation, around, activation.image(around));
      EXPECT_LE(lower.slope * places[i] + lower.offset, values[i] + 1e-12);
      EXPECT_GE(upper.slope * places[i] + upper.offset, values[i] - 1e-12);
    }
  }
}

TEST(Operators, ASelectionPassesFiniteDifferences) {
  Graph graph(2);
  const Signal x{&graph, Graph::kInputNode};
  const Signal weights{&graph, graph.variable("w", std::vector{0.7, -1.2})};
  expect_finite_differences(graph, x.with(Operator::kGreater, 0.0).select(x * weights, weights(Operator::kSin)).node);
}

TEST(Fusion, FindsSpelledOutActivationsAndKeepsTheirValues) {
  Graph graph(2);
  const Signal x{&graph, Graph::kInputNode};
  const Signal gate = x(Operator::kSigmoid);
  const Signal learnt{&graph, graph.variable("limit", std::vector{0.0, 0.0})};
  const std::vector<std::pair<Signal, Operator>> expected{
      {x.with(Operator::kMax, 0.0), Operator::kRelu},
      {x.with(Operator::kMin, 0.5), Operator::kClamp},
      {x.with(Operator::kMax, x * -1.0), Operator::kAbs},
      {x.gather({1, 0})(Operator::kSigmoid) * x.gather({1, 0}), Operator::kSilu},
      {x.gather({1, 0})(Operator::kSigmoid) * x, Operator::kMultiply},
      {x * gate, Operator::kMultiply},
      {x.with(Operator::kMax, learnt), Operator::kMax}};
  const Graph original = graph;
  fuse_activations(graph, {gate.node});
  for (const auto& [signal, op] : expected) {
    EXPECT_EQ(operator_info(graph.nodes()[signal.node].op).name, operator_info(op).name);
    EXPECT_THAT(evaluate(graph, signal.node, {-1.5, 2}),
                testing::Pointwise(testing::DoubleEq(), evaluate(original, signal.node, {-1.5, 2})));
  }
}

TEST(Fusion, AFileOfAnOldFormatGetsTheOperators) {
  Random random(0);
  const Policy loaded = decode_policy(encode_policy(make_policy("cfc", 2, 1, {}, random)), "old.policy");
  EXPECT_EQ(std::ranges::count(loaded.graph.nodes(), Operator::kSilu, &GraphNode::op), 1);
}

TEST(Operators, AFileHasTheOldestFormatThatHoldsThem) {
  Random random(0);
  // The format is the second field, after the file's kind and one byte of tag.
  const auto format_of = [](const Policy& policy) {
    const std::string bytes = encode_policy(policy);
    return static_cast<int>(bytes.at(bytes.find("policy") + std::string_view("policy").size() + 1));
  };
  for (const std::string_view architecture : kArchitectures)
    EXPECT_EQ(format_of(make_policy(architecture, 2, 1, {}, random)), 1) << architecture;
  Policy policy = make_policy("fc", 2, 1, {}, random);
  policy.action = policy.graph.apply(Operator::kElu, policy.action);
  EXPECT_EQ(format_of(policy), 2);
  policy.action = policy.graph.apply(Operator::kRelu, policy.action);
  EXPECT_EQ(format_of(policy), 3);
  EXPECT_THROW(encode_policy(make_policy("ncp", 2, 1, {}, random, SynapseForm::kFused)), InputError);
}

}  // namespace
}  // namespace lpcheck::test
