// Steps of one episode are far from independent, so only episodes count as evidence. Their shares of alarms vary most
// if each episode alarms either throughout or never. The margin is then an order statistic of the n calibration
// episodes, and the number of new episodes beyond it is beta-binomial with a = rate (n + 1) and b = n + 1 - a (Vovk,
// 2012). That takes in the luck of the calibration as well as that of the run. The limit is this distribution's upper
// quantile, with the tail's logarithm interpolated between whole episodes.
#include "lib/monitor/alarm_limit.hpp"

#include <cmath>

#include "lib/support/error.hpp"

namespace lpcheck {

std::optional<AlarmPromise> alarm_promise(const Program& program, std::string_view file) {
  const std::optional<Rational> coverage = meta_number(program.meta, "coverage");
  if (!coverage) return std::nullopt;
  AlarmPromise promise{(Rational(1) - *coverage).to_double()};
  if (promise.rate <= 0 || promise.rate >= 1) refuse("{}: its coverage must be between 0 and 1", file);
  const auto count = [&](std::string_view key) -> std::optional<double> {
    const std::optional<Rational> value = meta_number(program.meta, key);
    if (!value) return std::nullopt;
    if (*value < 1 || *value > 1'000'000'000) refuse("{}: its {} must be between 1 and 1,000,000,000", file, key);
    return value->to_double();
  };
  promise.calibration_episodes = count("calibration_episodes");
  if (const auto steps = count("calibration_blocks")) promise.block_steps = static_cast<std::uint64_t>(*steps);
  return promise;
}

std::optional<double> alarm_limit(const AlarmPromise& promise, std::uint64_t episodes) {
  // A program that does not say how it was calibrated is taken at its word, which makes the count binomial.
  const double weight = promise.calibration_episodes.value_or(1e9) + 1;
  const double a = promise.rate * weight;
  const double b = weight - a;
  const auto all = static_cast<double>(episodes);

  // From the top down, so that the tail is a sum of small terms.
  double log_chance = 0;
  for (std::uint64_t i = 0; i < episodes; ++i)
    log_chance += std::log((a + static_cast<double>(i)) / (weight + static_cast<double>(i)));
  double tail = std::exp(log_chance);
  // One episode at coverage 0.95 is exactly on the line, where rounding must not decide.
  if (std::abs(tail - kFalseFailureChance) < 1e-12) return 1;
  if (tail > kFalseFailureChance) return std::nullopt;
  for (std::uint64_t count = episodes; count > 0; --count) {
    const auto k = static_cast<double>(count);
    log_chance += std::log(k * (b + all - k) / ((all - k + 1) * (a + k - 1)));
    const double wider = tail + std::exp(log_chance);
    if (wider >= kFalseFailureChance)
      return (k - 1 + std::log(kFalseFailureChance / wider) / std::log(tail / wider)) / all;
    tail = wider;
  }
  return std::nullopt;
}

}  // namespace lpcheck
