#pragma once

#include <cstdint>
#include <vector>

#include "lib/monitor/scorer.hpp"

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

  void add(const Stretch& one_step);
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  /// The steps in each stretch but the last.
  [[nodiscard]] std::uint64_t stride() const { return stride_; }

 private:
  std::vector<Stretch> stretches_;
  std::uint64_t stride_ = 1;
  std::uint64_t steps_ = 0;
};

}  // namespace lpcheck
