#include "lib/network/composition.hpp"

#include <gmock/gmock.h>

#include "lib/bounds/bounder.hpp"
#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "tests/support/networks.hpp"

namespace lpcheck::test {
namespace {

auto is_near(const std::vector<double>& values) { return testing::Pointwise(testing::DoubleNear(1e-12), values); }

TEST(Composition, UnrollingAgreesWithStepping) {
  constexpr std::size_t kSteps = 3;
  for (const std::string_view architecture : kArchitectures) {
    for (const InitialMemory start : {InitialMemory::kZero, InitialMemory::kInput}) {
      SCOPED_TRACE(architecture);
      Random random(0);
      const Policy policy = make_policy(architecture, 2, 2, {}, random);
      const Unrolled unrolled = unroll(policy.graph, kSteps, start);
      std::vector<double> inputs(unrolled.graph.inputs());
      std::ranges::generate(inputs, [&] { return random.normal(); });
      IntervalBox state;
      for (const double input : inputs) state.push_back(Enclosure::at(input));

      Actor actor(policy, 1);
      actor.recall(0, std::span(inputs).subspan(2 * kSteps));
      for (std::size_t step = 0; step < kSteps; ++step) {
        actor.observe(0, std::span(inputs).subspan(2 * step, 2));
        actor.step();
        const NodeId action = unrolled.steps[step][policy.action];
        EXPECT_THAT(evaluate(unrolled.graph, action, inputs), is_near(actor.output(0)));
        Bounder bounder(unrolled.graph, unrolled.graph.values_of(action));
        bounder.bound(state);
        EXPECT_NEAR(bounder.range(unrolled.graph.value_of({action})).middle(), actor.output(0)[0], 1e-6);
      }
    }
  }
}

TEST(Composition, AllStepsShareTheirWeights) {
  Random random(0);
  const Policy policy = make_policy("gru", 2, 1, {.inter = 3, .neurons = 2}, random);
  const Unrolled unrolled = unroll(policy.graph, 3);
  EXPECT_EQ(std::ranges::count(unrolled.graph.parameters(), "hh.weight", &Parameter::name), 1);
  expect_finite_differences(unrolled.graph, unrolled.steps.back()[policy.action]);
}

TEST(Composition, OneGraphFeedsAnother) {
  Random random(0);
  const Policy first = make_policy("fc", 2, 3, {}, random);
  const Policy second = make_policy("fc", 3, 1, {}, random);
  Graph both(2);
  const NodeId middle = Subgraph(both, first.graph, "first.").apply(Graph::kInputNode)[first.action];
  Subgraph tail(both, second.graph, "second.");
  const NodeId last = tail.apply(middle)[second.action];
  EXPECT_THAT(evaluate(both, last, {0.5, -1}),
              is_near(evaluate(second.graph, second.action, evaluate(first.graph, first.action, {0.5, -1}))));
  EXPECT_TRUE(both.parameter("second.readout.weight").trainable);
  EXPECT_THROW(tail.apply(Graph::kInputNode), InputError);
}

}  // namespace
}  // namespace lpcheck::test
