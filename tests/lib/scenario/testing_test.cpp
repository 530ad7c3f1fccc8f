#include "lib/scenario/testing.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "lib/scenario/envelope.hpp"
#include "lib/scenario/search.hpp"

namespace lpcheck {
namespace {

const ScenarioSpace kCube{{"x", 0, 1}, {"y", 0, 1}, {"z", 0, 1}, {"fixed", 3, 3}};

/// A plant that fails where the margin is below 0.
Simulate plant_with(const std::function<double(const std::vector<double>& values)>& margin) {
  return [margin](std::span<const Scenario> scenarios) {
    std::vector<std::vector<RunOutcome>> outcomes;
    for (const Scenario& each : scenarios) outcomes.push_back({{margin(each.values), margin(each.values) < 0}});
    return outcomes;
  };
}

RequirementTest tested(const Simulate& plant, const TestPlan& plan) {
  return test_requirements(plan, plant, plant).requirements[0];
}

TEST(Scenarios, TheBoundCoversAKnownRateNineteenTimesInTwenty) {
  // The corner x + y > 1.8 has an area of 0.02, and the search nearly always finds it.
  const Simulate plant = plant_with([](const auto& at) { return 1.8 - at[0] - at[1]; });
  int covered = 0;
  int passed = 0;
  double failures = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const RequirementTest test = tested(plant, {.space = kCube, .allowed_rates = {0.0199}, .runs = 250, .seed = seed});
    covered += test.rate.upper >= 0.02 ? 1 : 0;
    passed += test.verdict == RequirementTest::Verdict::kObserved ? 1 : 0;
    failures += static_cast<double>(test.rate.failures);
    ASSERT_TRUE(test.failing);
  }
  EXPECT_GE(covered, 372);
  EXPECT_LE(passed, 28);
  EXPECT_NEAR(failures / (400 * 250), 0.02, 0.002);
}

TEST(Scenarios, AValidatedEnvelopeSeldomExceedsItsRate) {
  const Simulate plant = plant_with([](const auto& at) { return 1.4 - at[0] - at[1]; });
  int exceeded = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const std::optional<SafeEnvelope> envelope =
        tested(plant, {.space = kCube, .allowed_rates = {0.02}, .seed = seed, .wants_envelopes = true}).envelope;
    ASSERT_TRUE(envelope);
    const double width = envelope->part[0].high;
    const double height = envelope->part[1].high;
    const double rate = std::pow(std::max(0.0, width + height - 1.4), 2) / 2 / (width * height);
    exceeded += envelope->is_validated && rate > 0.02 ? 1 : 0;
    EXPECT_NEAR(envelope->volume, width * height, 1e-9);
    EXPECT_GT(envelope->volume, 0.4);
  }
  EXPECT_LE(exceeded, 1);
}

TEST(Scenarios, TheSearchFindsASmallBallInsideTheRanges) {
  // One uniform run in 30,000 lies in it.
  const auto margin = [](const auto& at) { return std::hypot(at[0] - 0.23, at[1] - 0.81, at[2] - 0.37) - 0.02; };
  int found = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const RequirementTest test = tested(plant_with(margin), {.space = kCube, .allowed_rates = {0}, .seed = seed});
    if (!test.is_found_by_search) continue;
    ++found;
    EXPECT_LT(margin(test.failing->values), 0);
    for (const double value : test.failing->values) EXPECT_EQ(value, std::round(value * 1e4) / 1e4);
  }
  EXPECT_GE(found, 16);
}

TEST(Scenarios, TheSignTestIsTheTailOfAFairCoin) {
  EXPECT_DOUBLE_EQ(chance_of_heads(0, 0), 1);
  EXPECT_DOUBLE_EQ(chance_of_heads(5, 5), 1.0 / 32);
  EXPECT_NEAR(chance_of_heads(8, 10), (45.0 + 10 + 1) / 1024, 1e-12);
}

}  // namespace
}  // namespace lpcheck
