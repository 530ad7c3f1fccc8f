#pragma once

#include <cmath>

namespace lpcheck {

/// Welford's mean and standard deviation of values that stream by.
class RunningMoments {
 public:
  void operator()(double value) {
    const double shift = value - mean_;
    mean_ += shift / ++count_;
    squares_ += shift * (value - mean_);
  }

  [[nodiscard]] double mean() const { return mean_; }
  [[nodiscard]] double deviation() const { return count_ > 0 ? std::sqrt(squares_ / count_) : 0; }
  /// Of the mean. It is infinite for fewer than two values.
  [[nodiscard]] double standard_error() const { return count_ > 1 ? deviation() / std::sqrt(count_ - 1) : HUGE_VAL; }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace lpcheck
