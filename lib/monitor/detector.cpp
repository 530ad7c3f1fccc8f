#include "lib/monitor/detector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/interpret/calibration.hpp"
#include "lib/support/error.hpp"
#include "lib/support/figures.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A logger may write a step twice, but not for half a second.
constexpr double kUsualRepeats = 20;
constexpr double kRepeatsBeyondCalibration = 3;

std::optional<double> promised_outside_share(const Program& program, std::string_view file) {
  const std::optional<Rational> coverage = meta_number(program.meta, kCoverageKey);
  if (!coverage) return std::nullopt;
  const double share = (Rational(1) - *coverage).to_double();
  if (share <= 0 || share >= 1) refuse("{}: its coverage must be between 0 and 1", file);
  return share;
}

double calibrated_burst_steps(const Program& program, std::string_view file) {
  constexpr double kUsualBurst = 100;
  for (const std::string_view key : {"calibration_blocks", "longest_episode"}) {
    const std::optional<Rational> steps = meta_number(program.meta, key);
    if (!steps) continue;
    if (*steps < 1 || *steps > 1'000'000'000) refuse("{}: its {} must be between 1 and 1,000,000,000", file, key);
    return steps->to_double();
  }
  return kUsualBurst;
}

TestSettings settings_from_reference(const Reference& reference, bool has_states, const AlarmRate& rate) {
  const Reference::Scores& scores = reference.scores(has_states);
  return {.high_level = scores.high_level,
          .limits = limits_from_peaks(scores.peaks, reference.steps, has_states, rate),
          .most_repeats = std::max(kUsualRepeats, kRepeatsBeyondCalibration * scores.most_repeats)};
}

}  // namespace

Detector::Detector(const Program& program, std::string_view file, const AlarmRate& rate,
                   std::optional<std::uint64_t> burst_steps)
    : rate_(rate),
      rules_(program, file),
      outside_share_(promised_outside_share(program, file)),
      reference_(Reference::of(program, file)) {
  rate.validate();
  if (reference_) {
    basis_ = Basis::kDistance;
    distances_ = {Distance(reference_->covariance.of_responses()), Distance(reference_->covariance)};
    with_states_ = settings_from_reference(*reference_, true, rate);
    of_responses_ = settings_from_reference(*reference_, false, rate);
    return;
  }
  if (outside_share_) {
    basis_ = Basis::kPromisedRules;
    const double burst = burst_steps ? static_cast<double>(*burst_steps) : calibrated_burst_steps(program, file);
    with_states_ = settings_from_promise(*outside_share_, burst, rate);
    with_states_.most_repeats = kUsualRepeats;
  } else {
    with_states_.scores_distance = false;
    with_states_.limits.back() = 0;
  }
  of_responses_ = with_states_;
}

double Detector::score(std::span<const double> responses, std::span<const double> state) const {
  if (!reference_) return rules_.score(responses, state).value;
  return reference_->scores(!state.empty()).of(distance(!state.empty())(responses, state));
}

std::optional<double> Detector::supported_rate() const {
  return reference_ ? std::optional(rate_.supported_by(reference_->steps)) : std::nullopt;
}

std::optional<std::string> Detector::shortfall() const {
  if (basis_ == Basis::kPlainRules)
    return "it is not calibrated, so every step outside its rules alarms; calibrate it with extract --coverage 0.95";
  if (!reference_)
    return "it stores no healthy steps to compare with, so only a large and lasting change alarms; extract it again";
  const double supported = rate_.supported_by(reference_->steps);
  const double needed = std::round(static_cast<double>(reference_->steps) * supported / rate_.false_alarms_per_hour);
  if (needed <= static_cast<double>(reference_->steps)) return std::nullopt;
  return fmt::format(
      "its calibration of {} is too short for --false-alarms-per-hour {:g}, and supports {:.2g}; there may be more "
      "false alarms than that asks for, until it is calibrated on {}",
      counted(reference_->steps, "step"), rate_.false_alarms_per_hour, supported,
      counted(static_cast<std::uint64_t>(std::min(needed, 1e18)), "step"));
}

}  // namespace lpcheck
