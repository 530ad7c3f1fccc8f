#pragma once

#include <cstdint>
#include <vector>

#include "lib/monitor/sequential_test.hpp"

/// The limits at which the sequential test raises no more false alarms than were asked for.
namespace lpcheck {

struct AlarmRate {
  double false_alarms_per_hour = 1;
  /// The seconds from one step to the next.
  double period = 0.02;

  /// Throws an InputError for a value out of range.
  void validate() const;
  [[nodiscard]] double steps_between_false_alarms() const;
  /// The least rate that a calibration of this many steps supports. Limits for a lower one are a guess.
  [[nodiscard]] double supported_by(std::uint64_t steps) const;
};

/// The highest peaks that a sum reached on healthy steps, between one return to zero and the next.
struct PeakTail {
  static constexpr std::size_t kPeaks = 8;

  /// The height of the next peak below them, and the sum of their heights above that.
  double threshold = 0;
  double excess = 0;

  static PeakTail of(std::vector<double> peaks);
};

PerSum limits_from_peaks(const std::array<PeakTail, kSums>& tails, std::uint64_t healthy_steps, bool has_states,
                         const AlarmRate& rate);

/// For rules that come with nothing but a promise: on average, `outside_share` of the steps are outside them. Such
/// steps are taken to come in bursts of `burst_steps`.
TestSettings settings_from_promise(double outside_share, double burst_steps, const AlarmRate& rate);

}  // namespace lpcheck
