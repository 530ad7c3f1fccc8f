// Each statistic of the monitor against its definition, computed the slow way.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "grammar/parser.hpp"
#include "lib/monitor/alarm_limits.hpp"
#include "lib/monitor/event_forecast.hpp"
#include "lib/monitor/replay.hpp"
#include "lib/monitor/reward_model.hpp"
#include "lib/monitor/scorer.hpp"
#include "lib/monitor/timeline.hpp"
#include "lib/support/random.hpp"
#include "lib/support/row_sample.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

StepScorer scorer_of(const std::string& neuron_body) {
  return {parse_program("state x\nstate y\nneuron z {\n" + neuron_body + "}\n", "rules.lp"), "rules.lp"};
}

StepScore score_at(const StepScorer& scorer, double response, double x, double y) {
  return scorer.score(std::vector{response}, std::vector{x, y});
}

TEST(StepScorer, IsOutsideExactlyWhereTheInferredRuleIsFalse) {
  for_all(60, [] {
    const std::array rules{random_formula(any_shape()), random_formula(any_shape())};
    const StepScorer scorer =
        scorer_of(fmt::format("0: {}\n1: {}\nwhen (-inf, 0] -> 0\nwhen (0, inf) -> 1\n", rules[0].text, rules[1].text));
    for (int x = -10; x <= 10; ++x) {
      for (int y = -10; y <= 10; ++y) {
        for (const int rule : {0, 1}) {
          // A sum of several states is rounded as doubles are, which can show on its boundary.
          const bool is_on_diagonal = (x + y) % 4 == 0 || (x - y) % 4 == 0;
          if (is_on_diagonal && rules.at(rule).text.find("0.3*(x ") != std::string::npos) continue;
          ASSERT_NE(score_at(scorer, rule, x / 4.0, y / 4.0).is_outside(), rules.at(rule).truth(x, y)) << x << ' ' << y;
        }
      }
    }
  });
}

TEST(StepScorer, ScoresTheComparisonThatIsFurthestFromHolding) {
  const StepScorer scorer = scorer_of("0: x <= 1 and (y >= 2 or x + 3*y <= -10)\nwhen [0, 1] -> 0\n");
  EXPECT_DOUBLE_EQ(score_at(scorer, 0, 4, 1).value, 3);
  EXPECT_DOUBLE_EQ(score_at(scorer, 0, 0.5, 5).value, -0.5);
  const StepScore by_the_sum = score_at(scorer, 0, 0, -3);
  EXPECT_DOUBLE_EQ(by_the_sum.value, 1);
  EXPECT_EQ(by_the_sum.bound, 2U);
  EXPECT_FALSE(score_at(scorer, 2, 4, 1).bound) << "an uncovered response infers no rule";
}

TEST(StepScorer, TakesAFloatForItsShortestDecimal) {
  const StepScorer scorer = scorer_of("0: x <= 0\n1: x > 0\nwhen (-inf, 0.1] -> 0\nwhen (0.1, inf) -> 1\n");
  EXPECT_EQ(scorer.infer(0, 0.1F), 0U);
  EXPECT_EQ(scorer.infer(0, static_cast<double>(0.1F)), 1U);
  EXPECT_EQ(scorer.infer(0, std::nextafter(0.1F, 1.0F)), 1U);
}

TEST(AlarmLimits, ArePassedAsOftenAsAskedByExponentialPeaks) {
  constexpr int kCalibrations = 4000;
  constexpr double kScale = 100;
  constexpr std::size_t kPeaks = 300;
  const AlarmRate rate;
  const auto steps = static_cast<std::uint64_t>(rate.steps_between_false_alarms() / 6);
  Random random(1);
  double false_alarms = 0;
  for (int calibration = 0; calibration < kCalibrations; ++calibration) {
    std::array<PeakTail, kSums> tails;
    for (PeakTail& tail : tails) {
      std::vector<double> peaks(kPeaks);
      std::ranges::generate(peaks, [&] { return -kScale * std::log(1 - random.uniform()); });
      tail = PeakTail::of(peaks);
    }
    for (const double limit : limits_from_peaks(tails, steps, true, rate))
      false_alarms += 6 * kPeaks * std::exp(-limit / kScale);
  }
  EXPECT_NEAR(false_alarms / kCalibrations, rate.false_alarms_per_hour, 0.15);
}

TEST(AlarmLimits, KeepTheRateWhereWholeBurstsAreOutsideTheRules) {
  constexpr int kBurst = 10;
  constexpr int kBursts = 200'000;
  const AlarmRate rate{.false_alarms_per_hour = 20};
  const TestSettings settings = settings_from_promise(0.05, kBurst, rate);
  Random random(1);
  SequentialTest test;
  double false_alarms = 0;
  for (int burst = 0; burst < kBursts; ++burst) {
    const double score = random.uniform() < 0.05 ? 1 : -1;
    for (int step = 0; step < kBurst; ++step) {
      const bool was_quiet = !test.alarm();
      test.step(settings, score, 0);
      false_alarms += was_quiet && test.alarm() ? 1 : 0;
    }
  }
  const double allowed = kBurst * kBursts / rate.steps_between_false_alarms();
  EXPECT_THAT(false_alarms, testing::AllOf(testing::Le(allowed), testing::Ge(allowed / 10)));
}

TEST(SequentialTest, KeepsTheGreatestSumOverAnyStretchThatEndsNow) {
  Random random(2);
  SequentialTest test;
  std::vector<double> gains;
  for (int step = 0; step < 400; ++step) {
    const double score = 2 * random.normal() + 0.4;
    test.step({}, score, score);
    gains.push_back(std::min(score, 4.0) - 0.5);
    double greatest = 0;
    std::uint64_t age = 0;
    for (std::ptrdiff_t length = 1; length <= std::ssize(gains); ++length) {
      const double sum = std::accumulate(gains.end() - length, gains.end(), 0.0);
      if (sum > greatest) std::tie(greatest, age) = std::pair(sum, length);
    }
    ASSERT_NEAR(test.sums()[1], greatest, 1e-9);
    ASSERT_EQ(test.ages()[1], age);
  }
}

TEST(RewardModel, RecoversAPolynomialAmongIdleColumns) {
  Random random(3);
  std::vector<std::vector<double>> columns(7, std::vector<double>(500));
  for (std::vector<double>& column : columns) std::ranges::generate(column, [&] { return 1 + random.normal(); });
  std::ranges::fill(columns[6], 2);
  const auto truth = [](std::span<const double> x) { return 3 + x[0] - 2 * std::pow(x[1] - x[4], 2) + x[2] * x[3]; };
  const auto step = [&](std::size_t row) { return column_of_rows(columns, row); };
  std::vector<double> rewards;
  for (std::size_t row = 0; row < 500; ++row) rewards.push_back(truth(step(row)));
  RewardModel model = fit_reward_terms(columns, std::vector<std::size_t>{0, 1, 2, 3, 4, 5, 6}, rewards);
  std::tie(model.low, model.high) = std::pair(-100, 100);
  const std::vector<double> unseen{2, -1, 0.5, 3, 1, 9, 2};
  EXPECT_NEAR(model(unseen), truth(unseen), 0.2);
  EXPECT_LE(model.terms.size(), 7U);
}

TEST(EventForecaster, CountsEveryPairOfStepsInInterleavedEpisodes) {
  constexpr std::size_t kHorizon = 3;
  constexpr std::size_t kSteps = 60;
  Random random(2);
  std::array<std::vector<double>, 3> scores;
  std::array<std::vector<bool>, 3> events;
  EventForecaster forecaster(kHorizon);
  for (std::size_t i = 0; i < 3 * kSteps; ++i) {
    scores.at(i % 3).push_back(static_cast<double>(random.below(9)) - 4);
    events.at(i % 3).push_back(random.uniform() < 0.15);
    forecaster.add(i % 3, scores.at(i % 3).back(), scores.at(i % 3).back() > 0, events.at(i % 3).back());
  }
  EventForecast expected;
  std::vector<double> before_event;
  std::vector<double> other;
  for (std::size_t e = 0; e < 3; ++e) {
    for (std::size_t step = 0; step < kSteps; ++step) {
      const auto now = events.at(e).begin() + static_cast<std::ptrdiff_t>(step);
      const auto horizon = now + static_cast<std::ptrdiff_t>(std::min(kHorizon + 1, kSteps - step));
      if (!*now) (std::count(now, horizon, true) > 0 ? before_event : other).push_back(scores.at(e)[step]);
      if (!*now || (step > 0 && now[-1])) continue;
      ++expected.events;
      expected.warned += step > 0 && scores.at(e)[step - 1] > 0 ? 1 : 0;
    }
  }
  double wins = 0;
  for (const double a : before_event) {
    for (const double b : other) wins += a == b ? 0.5 : a > b ? 1 : 0;
  }
  const EventForecast found = std::move(forecaster).finish();
  EXPECT_EQ(found.events, expected.events);
  EXPECT_EQ(found.warned, expected.warned);
  EXPECT_DOUBLE_EQ(found.auc.value_or(-1), wins / static_cast<double>(before_event.size() * other.size()));
}

TEST(Timeline, LosesNoAlarmOrPeakOfALongRun) {
  Random random(3);
  std::vector<double> scores(270'001);
  Timeline timeline;
  for (double& score : scores) {
    score = random.uniform(-3, 1);
    timeline.add({.peak = {score}, .alarms = score > 0 ? 1U : 0U});
  }
  ASSERT_GT(timeline.stride(), 2U);
  std::span<const double> left = scores;
  for (const Timeline::Stretch& stretch : timeline.stretches()) {
    const std::span<const double> own = left.first(std::min<std::size_t>(timeline.stride(), left.size()));
    ASSERT_EQ(stretch.peak.value, std::ranges::max(own));
    ASSERT_EQ(stretch.alarms, std::ranges::count_if(own, [](double score) { return score > 0; }));
    left = left.subspan(own.size());
  }
  EXPECT_TRUE(left.empty());
}

/// Forty steps of three states, and the responses of four neurons to them.
Replay healthy_robot() {
  Replay replay{.spreads = {1, 1, 1}, .network = [](const Replay::Columns& x) {
                  Replay::Columns responses(4);
                  for (std::size_t n = 0; n < responses.size(); ++n) {
                    const auto angle = static_cast<double>(n);
                    for (std::size_t row = 0; row < x[0].size(); ++row)
                      responses[n].push_back(
                          std::tanh(std::cos(angle) * x[0][row] + std::sin(angle) * x[1][row] + 0.4 * x[2][row]));
                  }
                  return responses;
                }};
  Random random(4);
  replay.states.assign(3, std::vector<double>(40));
  for (std::vector<double>& column : replay.states) std::ranges::generate(column, [&] { return random.normal(); });
  replay.responses = replay.network(replay.states);
  return replay;
}

TEST(Replay, FindsTheFaultThatWasPlanted) {
  EXPECT_EQ(explain_by_replay(healthy_robot()).differing_steps, 0U);

  Replay biased = healthy_robot();
  for (double& recorded : biased.states[1]) recorded -= 0.7;
  const ReplayFindings of_bias = explain_by_replay(biased);
  ASSERT_EQ(of_bias.sensors.size(), 1U);
  EXPECT_EQ(of_bias.sensors[0].state, 1U);
  EXPECT_NEAR(of_bias.sensors[0].offset.value_or(0), 0.7, 1e-3);

  Replay flipped = healthy_robot();
  for (double& recorded : flipped.states[0]) recorded = -recorded;
  const ReplayFindings of_flip = explain_by_replay(flipped);
  ASSERT_EQ(of_flip.sensors.size(), 1U);
  EXPECT_EQ(of_flip.sensors[0].state, 0U);
  EXPECT_FALSE(of_flip.sensors[0].offset);

  Replay dead = healthy_robot();
  std::ranges::fill(dead.responses[2], 0);
  const ReplayFindings of_dead = explain_by_replay(dead);
  EXPECT_THAT(of_dead.dead_neurons, testing::ElementsAre(2U));
  EXPECT_TRUE(of_dead.sensors.empty());
}

}  // namespace
}  // namespace lpcheck::test
