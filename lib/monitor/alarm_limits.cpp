// A sum that drifts downwards has peaks whose tail is exponential, even where its steps are correlated (Lundberg's
// bound). So the few highest peaks of the calibration give the tail's scale, and the limit is the height that a new
// peak passes as seldom as was asked. The scale is uncertain. Averaging over that gives k peaks with a total excess S
// the tail (1 + x / S)^-k, which is the heavier the less was seen.
#include "lib/monitor/alarm_limits.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

constexpr double kSecondsInHour = 3600;
/// How far the time between false alarms may be extrapolated beyond the calibration's length.
constexpr double kMostExtrapolation = 10;
/// Ten minutes may hold none of a robot's rarer moves. So no tail is taken to be steeper than these, which let through
/// a jolt of two steps, or an unusual gait for a few seconds. They were chosen on ten hours of a quadruped's walking.
constexpr PerSum kLeastScales{5, 25, 25};
constexpr PerSum kLeastScalesOfResponses{5, 21, 25};

}  // namespace

void AlarmRate::validate() const {
  constexpr double kLeast = 1e-9;
  constexpr double kFewestSteps = 10;
  if (!(period >= kLeast && period <= kSecondsInHour))
    refuse("--period is the seconds from one step to the next, such as 0.02, not {}", period);
  if (!(false_alarms_per_hour >= kLeast))
    refuse("--false-alarms-per-hour must be above 0, such as 1, not {}", false_alarms_per_hour);
  if (!(steps_between_false_alarms() >= kFewestSteps)) {
    refuse("--false-alarms-per-hour {} at a --period of {} s allows a false alarm in every {} steps; lower one of them",
           false_alarms_per_hour, period, kFewestSteps);
  }
}

double AlarmRate::steps_between_false_alarms() const { return kSecondsInHour / period / false_alarms_per_hour; }

double AlarmRate::supported_by(std::uint64_t steps) const {
  return kSecondsInHour / period / (kMostExtrapolation * static_cast<double>(steps));
}

PeakTail PeakTail::of(std::vector<double> peaks) {
  std::ranges::sort(peaks, std::greater());
  peaks.resize(kPeaks + 1);
  PeakTail tail{peaks.back()};
  for (const double peak : peaks) tail.excess += peak - tail.threshold;
  return tail;
}

PerSum limits_from_peaks(const std::array<PeakTail, kSums>& tails, std::uint64_t healthy_steps, bool has_states,
                         const AlarmRate& rate) {
  // The sums share the false alarms equally.
  const double steps = kSums * rate.steps_between_false_alarms();
  const double peaks_in_those = std::max(PeakTail::kPeaks * steps / static_cast<double>(healthy_steps), 1.0);
  const double reach = std::pow(peaks_in_those, 1.0 / PeakTail::kPeaks) - 1;
  const PerSum& least_scales = has_states ? kLeastScales : kLeastScalesOfResponses;
  PerSum limits{};
  for (std::size_t k = 0; k < kSums; ++k)
    limits[k] = std::max(tails[k].threshold + reach * tails[k].excess, least_scales[k] * std::log(steps));
  return limits;
}

TestSettings settings_from_promise(double outside_share, double burst_steps, const AlarmRate& rate) {
  constexpr double kSlack = 0.1;
  constexpr int kHalvings = 60;
  TestSettings settings{.scores_distance = false, .allowed_share = outside_share + kSlack * (1 - outside_share)};
  // In units of a burst, the sum ever gains h more with a chance of at most exp(-t h), where the mean of exp(t gain)
  // is 1.
  const auto mean_growth = [&](double t) {
    return (outside_share * std::exp(t) + 1 - outside_share) * std::exp(-t * settings.allowed_share);
  };
  double low = 0;
  double high = 100;
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double middle = (low + high) / 2;
    (mean_growth(middle) < 1 ? low : high) = middle;
  }
  // The sum leaves zero only in a burst, and has then gained that burst already.
  const double bursts = outside_share * rate.steps_between_false_alarms() / burst_steps;
  settings.limits.back() = burst_steps * (1 - settings.allowed_share + std::max(std::log(bursts), 1.0) / high);
  return settings;
}

}  // namespace lpcheck
