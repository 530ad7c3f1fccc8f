#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

/// Page's cumulative sum (1954): each step adds its score less an allowance, the sum never falls below zero, and it
/// alarms when it passes a limit. The floor at zero is why a healthy stretch cannot dilute a later change.
///
/// No one allowance suits both a fall, which is far out for five steps, and a biased sensor, which is a little out for
/// thousands. So the same score feeds three sums. frontends/formats/export/monitor.c.in repeats this file in C.
namespace lpcheck {

/// The first three have a sum each, from the quickest to the slowest.
enum class ChangeKind : std::uint8_t { kJump, kShift, kDrift, kFrozen, kNotFinite };
std::string_view name_of(ChangeKind kind);

inline constexpr std::size_t kSums = 3;
using PerSum = std::array<double, kSums>;

/// A step adds its score, up to `cap`, less `allowance`. The cap keeps a single glitch from alarming.
struct SumRule {
  double allowance;
  double cap;
};
inline constexpr SumRule kJumpRule{5, 30};
inline constexpr SumRule kShiftRule{0.5, 4};
/// The shift's sum is often above zero by chance, and would date a change too early. So a stricter sum dates it, if it
/// holds this share of the other, which shows that the change is strong enough for it.
inline constexpr SumRule kDatingRule{1, 4};
inline constexpr double kLeastShareForDating = 0.25;
/// The slow sum counts the steps at which a running mean of the score is high. It only counts them, so that one bad
/// episode of the calibration weighs no more than a mild change of the same length.
inline constexpr double kStepsInRunningMean = 100;
inline constexpr double kHealthyShareOfHighSteps = 0.1;
inline constexpr double kAllowedShareOfHighSteps = 0.4;
/// Values that stop after moving by less than this share of their greatest move have come to rest, and have not frozen.
inline constexpr double kRestingMotion = 0.002;
/// A fingerprint weighs each value this much more than the one before, so that values which trade places do not cancel.
inline constexpr double kFingerprintWeightStep = 0.01618034;

struct TestSettings {
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  /// Otherwise a score says only whether the step is outside its rules, and only the slow sum is kept.
  bool scores_distance = true;
  /// A step is high if the running mean, or else the score itself, is above this.
  double high_level = 0;
  double allowed_share = kAllowedShareOfHighSteps;
  PerSum limits{kNever, kNever, kNever};
  /// How many steps in a row may repeat the one before.
  double most_repeats = kNever;

  /// A shorter log could not have shown a lasting change.
  [[nodiscard]] std::uint64_t least_steps() const;
};

/// One number for all of a step's values, by which a repeated step is known. It is not finite if any of them is not.
double fingerprint(std::span<const double> responses, std::span<const double> state);

/// The memory of the test, for one stream of steps. It allocates nothing.
class SequentialTest {
 public:
  void step(const TestSettings& settings, double score, double step_fingerprint);

  /// Why the last step alarms, if it does. An alarm lasts until its sum has drained.
  [[nodiscard]] std::optional<ChangeKind> alarm() const { return alarm_; }
  /// The steps since the change seems to have begun, the last one included.
  [[nodiscard]] std::uint64_t age_of_change() const;
  /// From 0 to 1: how far the fullest sum is on the way to its limit.
  [[nodiscard]] double evidence(const TestSettings& settings) const;

  [[nodiscard]] const PerSum& sums() const { return sums_; }
  /// The steps since each sum was last zero.
  [[nodiscard]] const std::array<std::uint64_t, kSums>& ages() const { return ages_; }
  [[nodiscard]] std::uint64_t dating_age() const { return dating_age_; }
  [[nodiscard]] double running_mean() const { return running_mean_; }
  /// The steps in a row that have repeated the one before, and the same unless the values had come to rest.
  [[nodiscard]] std::uint64_t repeats() const { return repeats_; }
  [[nodiscard]] std::uint64_t frozen_steps() const { return motion_ < kRestingMotion * peak_motion_ ? 0 : repeats_; }

 private:
  void follow_motion(double step_fingerprint);
  void accumulate(const PerSum& gains, const PerSum& limits);

  PerSum sums_{};
  std::array<std::uint64_t, kSums> ages_{};
  double dating_sum_ = 0;
  std::uint64_t dating_age_ = 0;
  double running_mean_ = 0;
  /// The sum that raised the present alarm.
  std::optional<std::size_t> raised_;
  std::optional<ChangeKind> alarm_;

  std::optional<double> last_fingerprint_;
  std::uint64_t repeats_ = 0;
  double motion_ = 0;
  double peak_motion_ = 0;
};

}  // namespace lpcheck
