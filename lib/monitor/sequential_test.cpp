#include "lib/monitor/sequential_test.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {
namespace {

constexpr auto kJumpSum = static_cast<std::size_t>(ChangeKind::kJump);
constexpr auto kShiftSum = static_cast<std::size_t>(ChangeKind::kShift);
constexpr auto kDriftSum = static_cast<std::size_t>(ChangeKind::kDrift);

double gain_under(SumRule rule, double score) { return std::min(score, rule.cap) - rule.allowance; }

}  // namespace

std::string_view name_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::kJump: return "jump";
    case ChangeKind::kShift: return "shift";
    case ChangeKind::kDrift: return "drift";
    case ChangeKind::kFrozen: return "frozen";
    case ChangeKind::kNotFinite: break;
  }
  return "not-finite";
}

std::uint64_t TestSettings::least_steps() const {
  const double steps =
      std::min(limits[kShiftSum] / gain_under(kShiftRule, kShiftRule.cap), limits[kDriftSum] / (1 - allowed_share));
  constexpr double kLongestLog = 1e18;
  return static_cast<std::uint64_t>(std::min(steps, kLongestLog)) + 1;
}

double fingerprint(std::span<const double> responses, std::span<const double> state) {
  double sum = 0;
  double weight = 1;
  for (const std::span<const double> values : {responses, state}) {
    for (const double value : values) {
      sum += weight * value;
      weight += kFingerprintWeightStep;
    }
  }
  return sum;
}

void SequentialTest::step(const TestSettings& settings, double score, double step_fingerprint) {
  if (!std::isfinite(step_fingerprint)) {
    alarm_ = ChangeKind::kNotFinite;
    return;
  }
  follow_motion(step_fingerprint);
  PerSum gains{};
  if (settings.scores_distance) {
    running_mean_ += (std::min(score, kJumpRule.cap) - running_mean_) / kStepsInRunningMean;
    gains[kJumpSum] = gain_under(kJumpRule, score);
    gains[kShiftSum] = gain_under(kShiftRule, score);
    dating_sum_ = std::clamp(dating_sum_ + gain_under(kDatingRule, score), 0.0, settings.limits[kShiftSum]);
    dating_age_ = dating_sum_ > 0 ? dating_age_ + 1 : 0;
  }
  const bool is_high = (settings.scores_distance ? running_mean_ : score) > settings.high_level;
  gains[kDriftSum] = (is_high ? 1 : 0) - settings.allowed_share;
  accumulate(gains, settings.limits);

  alarm_.reset();
  if (raised_) alarm_ = static_cast<ChangeKind>(*raised_);
  if (static_cast<double>(frozen_steps()) > settings.most_repeats) alarm_ = ChangeKind::kFrozen;
}

void SequentialTest::follow_motion(double step_fingerprint) {
  if (last_fingerprint_ == step_fingerprint) {
    ++repeats_;
    return;
  }
  // One move of the fingerprint can be small by chance, so earlier ones fade rather than vanish.
  if (last_fingerprint_) motion_ = std::max(std::abs(step_fingerprint - *last_fingerprint_), motion_ / 2);
  peak_motion_ = std::max(peak_motion_, motion_);
  last_fingerprint_ = step_fingerprint;
  repeats_ = 0;
}

void SequentialTest::accumulate(const PerSum& gains, const PerSum& limits) {
  bool is_over = false;
  for (std::size_t k = 0; k < kSums; ++k) {
    sums_[k] = std::max(sums_[k] + gains[k], 0.0);
    ages_[k] = sums_[k] > 0 ? ages_[k] + 1 : 0;
    if (sums_[k] <= limits[k]) continue;
    // Held at its limit, a sum drains as soon after a long change as after a short one.
    sums_[k] = limits[k];
    is_over = true;
    if (!raised_) raised_ = k;
  }
  if (!raised_ || is_over || sums_[*raised_] > 0 || sums_[kShiftSum] > 0) return;
  // What the other sums and the mean still hold belongs to the change that has just ended.
  raised_.reset();
  sums_ = {};
  ages_ = {};
  dating_sum_ = 0;
  running_mean_ = 0;
}

std::uint64_t SequentialTest::age_of_change() const {
  if (alarm_ == ChangeKind::kNotFinite) return 1;
  if (alarm_ == ChangeKind::kFrozen) return repeats_;
  if (!raised_) return 0;
  const std::uint64_t of_shift = dating_sum_ > kLeastShareForDating * sums_[kShiftSum] ? dating_age_ : ages_[kShiftSum];
  return *raised_ == kShiftSum ? of_shift : std::max(ages_[*raised_], of_shift);
}

double SequentialTest::evidence(const TestSettings& settings) const {
  if (alarm_) return 1;
  double fullest = 0;
  for (std::size_t k = 0; k < kSums; ++k) {
    if (sums_[k] > 0) fullest = std::max(fullest, sums_[k] / settings.limits[k]);
  }
  return fullest;
}

}  // namespace lpcheck
