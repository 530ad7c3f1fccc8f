// Each statistic of the monitor against its definition, computed the slow way.
#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "grammar/parser.hpp"
#include "lib/monitor/alarm_limit.hpp"
#include "lib/monitor/event_forecast.hpp"
#include "lib/monitor/replay.hpp"
#include "lib/monitor/scorer.hpp"
#include "lib/monitor/strays.hpp"
#include "lib/monitor/timeline.hpp"
#include "lib/support/random.hpp"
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

TEST(StepScorer, AlarmsExactlyWhereTheInferredRuleIsFalse) {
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
          ASSERT_NE(score_at(scorer, rule, x / 4.0, y / 4.0).alarms(), rules.at(rule).truth(x, y)) << x << ' ' << y;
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
  EXPECT_EQ(scorer.leading_state(2, std::vector{1.0, 1.0}), 1U);
  EXPECT_FALSE(score_at(scorer, 2, 4, 1).bound) << "an uncovered response infers no rule";
}

TEST(StepScorer, TakesAFloatForItsShortestDecimal) {
  const StepScorer scorer = scorer_of("0: x <= 0\n1: x > 0\nwhen (-inf, 0.1] -> 0\nwhen (0.1, inf) -> 1\n");
  EXPECT_EQ(scorer.infer(0, 0.1F), 0U);
  EXPECT_EQ(scorer.infer(0, static_cast<double>(0.1F)), 1U);
  EXPECT_EQ(scorer.infer(0, std::nextafter(0.1F, 1.0F)), 1U);
}

/// The chance of at least `count` in `trials`.
double beta_binomial_tail(double count, double trials, double a, double b) {
  const auto log_beta = [](double p, double q) { return std::lgamma(p) + std::lgamma(q) - std::lgamma(p + q); };
  double tail = 0;
  for (auto whole = std::lround(count); whole <= std::lround(trials); ++whole) {
    const auto k = static_cast<double>(whole);
    tail += std::exp(log_beta(k + a, trials - k + b) - log_beta(a, b) - log_beta(k + 1, trials - k + 1)) / (trials + 1);
  }
  return tail;
}

TEST(AlarmLimit, IsTheUpperQuantileOfTheBetaBinomial) {
  for (const double rate : {0.01, 0.07, 0.3}) {
    for (const double calibrated : {19.0, 99.0, 1000.0}) {
      for (const double episodes : {1.0, 2.0, 10.0, 200.0}) {
        const auto tail = [&](double count) {
          return beta_binomial_tail(count, episodes, rate * (calibrated + 1), (1 - rate) * (calibrated + 1));
        };
        const std::optional<double> limit = alarm_limit({rate, calibrated}, static_cast<std::uint64_t>(episodes));
        ASSERT_EQ(limit.has_value(), tail(episodes) <= kFalseFailureChance) << rate << ' ' << episodes;
        if (!limit) continue;
        EXPECT_LE(tail(std::ceil(*limit * episodes)), kFalseFailureChance);
        EXPECT_GE(tail(std::floor(*limit * episodes)), kFalseFailureChance);
      }
    }
  }
}

TEST(StrayReference, GivesTheChanceThatAllPermutationsDo) {
  Random random(1);
  for (const std::size_t shift : {0, 1, 3}) {
    // Five calibration episodes and then six new ones, with many ties.
    std::vector<double> shares(11);
    for (std::size_t i = 0; i < shares.size(); ++i)
      shares[i] = static_cast<double>(random.below(4) + (i < 5 ? 0 : shift)) / 10;
    const auto wins_of = [&](unsigned run) {
      double wins = 0;
      for (std::size_t i = 0; i < shares.size(); ++i) {
        for (std::size_t j = 0; j < shares.size(); ++j) {
          if ((run >> i & 1U) > (run >> j & 1U)) wins += shares[i] == shares[j] ? 0.5 : shares[i] > shares[j] ? 1 : 0;
        }
      }
      return wins;
    };
    double as_high = 0;
    for (unsigned run = 0; run < 1U << 11U; ++run)
      as_high += std::popcount(run) == 6 && wins_of(run) >= wins_of(0b111111U << 5U) ? 1 : 0;
    const StrayReference reference{.shares = {shares.begin(), shares.begin() + 5}};
    EXPECT_NEAR(reference.compare(std::span(shares).subspan(5)).chance, as_high / 462, 0.015) << shift;
  }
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
    forecaster.add(i % 3, scores.at(i % 3).back(), events.at(i % 3).back());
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
  std::vector<double> scores(70'001);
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
