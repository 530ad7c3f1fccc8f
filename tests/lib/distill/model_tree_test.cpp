#include "lib/distill/model_tree.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "lib/support/random.hpp"

namespace lpcheck {
namespace {

/// The switch has no effect on the action's mean, so only a fit of both sides, or the screen, can find it.
TEST(ModelTree, FindsTheStateThatSwitchesAGainAmongMany) {
  constexpr std::size_t kStates = 150;
  for (const bool is_flag : {false, true}) {
    Random random(is_flag ? 1 : 0);
    const std::size_t switching = kStates - 1 - random.below(20);
    RulePolicy blank;
    for (std::size_t s = 0; s < kStates; ++s) blank.states.push_back(fmt::format("s{}", s));
    Demonstrations shown;
    for (int row = 0; row < 2000; ++row) {
      std::vector<double>& state = shown.states.emplace_back(kStates);
      for (double& value : state) value = random.normal();
      if (is_flag) state[switching] = state[switching] > 0 ? 1 : 0;
      shown.targets.push_back({5 * state[0] + (state[switching] > 0 ? state[1] : -state[1])});
      shown.weights.push_back(1);
    }
    const RulePolicy fitted = fit_model_tree(blank, shown, {.leaves = 2});
    ASSERT_EQ(fitted.rules.size(), 2U);
    EXPECT_EQ(variables(fitted.rules.front().condition), std::vector{blank.states[switching]});
  }
}

}  // namespace
}  // namespace lpcheck
