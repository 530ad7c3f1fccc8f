#pragma once

#include <cstdint>
#include <vector>

#include "lib/monitor/scorer.hpp"
#include "lib/support/spacing.hpp"

namespace lpcheck {

/// A run of any length as a bounded number of stretches, which double in length as it grows.
class Timeline {
 public:
  struct Stretch {
    /// The step with the highest score.
    StepScore peak;
    std::size_t episode = 0;
    double step = 0;

    std::uint64_t alarms = 0;
    bool has_event = false;
  };

  void add(const Stretch& one_step) { stream_.add(one_step, join); }
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stream_.items(); }
  /// The steps in each stretch but the last.
  [[nodiscard]] std::uint64_t stride() const { return stream_.stride(); }

 private:
  static constexpr std::size_t kMostStretches = 65536;

  static void join(Stretch& earlier, const Stretch& later) {
    const Stretch& higher = later.peak.value > earlier.peak.value ? later : earlier;
    earlier = {higher.peak, higher.episode, higher.step, earlier.alarms + later.alarms,
               earlier.has_event || later.has_event};
  }

  ThinnedStream<Stretch> stream_{kMostStretches};
};

}  // namespace lpcheck
