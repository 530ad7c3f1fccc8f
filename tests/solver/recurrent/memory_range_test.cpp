// The plain evaluator, on random sequences, must keep every architecture's memory within its proved range.
#include "solver/recurrent/memory_range.hpp"

#include <gmock/gmock.h>

#include "lib/policy/architectures.hpp"
#include "solver/recurrent/step_bounds.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::recurrent {
namespace {

Policy random_policy(std::string_view architecture, std::size_t inputs, double gain, Random& random) {
  Policy policy =
      make_policy(architecture, inputs, 1,
                  {.inter = 4, .neurons = 2, .sensory_fanout = 2, .inter_fanout = 2, .motor_fanin = 2}, random);
  for (std::size_t w = 0; w < policy.graph.weights().size(); ++w) {
    if (policy.graph.is_trainable(w)) policy.graph.weights()[w] *= gain;
  }
  return policy;
}

/// By how much the memory ever leaves the box.
double furthest_outside(const Policy& policy, const StateBox& states, const IntervalBox& box, std::size_t steps,
                        Random& random) {
  double furthest = 0;
  Actor actor(policy, 1);
  for (int run = 0; run < 20; ++run) {
    actor.start_episode(0);
    for (std::size_t step = 1; step < steps; ++step) {
      if (step == 1 || random.uniform() < 0.2) actor.observe(0, test::state_in(states.enclosure(), random));
      actor.step();
      const std::vector<double> memory = actor.memory(0);
      for (std::size_t m = 0; m < memory.size(); ++m)
        furthest = std::max({furthest, box[m].low - memory[m], memory[m] - box[m].high});
    }
  }
  return furthest;
}

TEST(MemoryRange, HoldsTheMemoryOfEveryArchitecture) {
  // So many states are not taken in pieces, which keeps this quick.
  const StateBox states = test::box_of_halfwidth(5, 10);
  Random random(1);
  for (const std::string_view architecture : std::span(kArchitectures).subspan(1)) {
    for (const double gain : {1.0, 6.0}) {
      const Policy policy = random_policy(architecture, 5, gain, random);
      const NetworkProblem problem{{policy.graph, {{"x0", 0}, {"x1", 1}, {"x2", 2}, {"x3", 3}, {"x4", 4}}}, states};
      const IntervalBox for_ever = prove_memory_range(problem, std::nullopt, Deadline::never()).sides;
      EXPECT_LE(furthest_outside(policy, states, for_ever, 50, random), 1e-12) << architecture;
      const IntervalBox early = prove_memory_range(problem, 3, Deadline::never()).sides;
      EXPECT_LE(furthest_outside(policy, states, early, 3, random), 1e-12) << architecture;
      EXPECT_TRUE(std::ranges::all_of(early, &Enclosure::is_bounded)) << architecture;
      if (architecture == "lstm" || architecture == "odernn") continue;
      // These cells mix their memory with values from -1 to 1, or from -gain to gain.
      for (const Enclosure side : for_ever)
        EXPECT_LE(side.magnitude(), architecture == "gru" ? 1 : 1.01 * gain + 1) << architecture;
    }
  }
}

TEST(StepBounds, HoldOneStepFromAnyMemory) {
  Random random(2);
  for (const std::string_view architecture : std::span(kArchitectures).subspan(1)) {
    const Policy policy = random_policy(architecture, 2, 2, random);
    std::vector<Slot> next;
    for (std::uint32_t m = 0; m < policy.graph.memory(); ++m) next.push_back({policy.graph.next_memory(), m});
    StepBounds bounds(policy.graph, next);
    Actor actor(policy, 1);
    for (int round = 0; round < 10; ++round) {
      const auto drawn = [&](std::size_t sides) {
        IntervalBox box;
        while (box.size() < sides) box.push_back(Enclosure::at(random.normal()).widened(std::pow(random.uniform(), 4)));
        return box;
      };
      const IntervalBox states = drawn(2);
      const IntervalBox memory = drawn(next.size());
      const IntervalBox ranges = bounds.over(states, memory);
      for (int run = 0; run < 50; ++run) {
        actor.observe(0, test::state_in(states, random));
        actor.recall(0, test::state_in(memory, random));
        actor.step();
        const std::vector<double> values = actor.memory(0);
        for (std::size_t m = 0; m < values.size(); ++m)
          ASSERT_NEAR(values[m], ranges[m].middle(), ranges[m].width() / 2 + 1e-12) << architecture;
      }
    }
  }
}

}  // namespace
}  // namespace lpcheck::recurrent
