#pragma once

#include <cstddef>

namespace lpcheck {

/// Of each one-sided bound on a rate.
inline constexpr double kRateConfidence = 0.95;

/// Counted in independent runs, whose number was fixed before the first.
struct FailureRate {
  std::size_t runs = 0;
  std::size_t failures = 0;
  /// Clopper and Pearson's exact bounds.
  double lower = 0;
  double upper = 1;

  static FailureRate of(std::size_t runs, std::size_t failures);
};

/// The chance that a fair coin gives at least so many heads, which is the one-sided p-value of a sign test.
double chance_of_heads(std::size_t heads, std::size_t tosses);

}  // namespace lpcheck
