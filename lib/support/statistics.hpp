#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "lib/support/simd.hpp"

namespace lpcheck {

/// The mean of some values, and their mean squared distance from it.
struct Moments {
  double mean = 0;
  double variance = 0;

  [[nodiscard]] double deviation() const { return std::sqrt(variance); }

  /// Of one or more items, in two passes. Equal values have a variance of exactly 0.
  template <typename Items, typename ValueOf = std::identity>
  static Moments of(const Items& items, const ValueOf& value_of = {}) {
    const auto mean_of = [&](const auto& term) {
      std::array<double, 4> sums{};
      for_each_in_lanes<4>(items.size(),
                           [&](std::size_t lane, std::size_t i) { sums[lane] += term(value_of(items[i])); });
      return (sums[0] + sums[1] + sums[2] + sums[3]) / static_cast<double>(items.size());
    };
    const double first = value_of(items[0]);
    const double centre = first + mean_of([&](double value) { return value - first; });
    return {centre, mean_of([&](double value) { return (value - centre) * (value - centre); })};
  }
};

/// The same for values that come one at a time, by Welford's method.
struct RunningMoments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double before = value - mean;
    mean += before / ++count;
    squares += before * (value - mean);
  }
  [[nodiscard]] double deviation() const { return count > 0 ? std::sqrt(squares / count) : 0; }
  /// A deviation that is safe to divide by: never quite 0, and 1 until there are two values.
  [[nodiscard]] double scale() const {
    constexpr double kLeastVariance = 1e-8;
    return count < 2 ? 1 : std::sqrt(squares / count + kLeastVariance);
  }
};

/// The value that a sort would put at this position. It reorders them.
inline double value_at_rank(std::span<double> values, std::size_t rank) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

/// Nothing if there are none.
inline std::optional<double> median_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  const double lower = value_at_rank(values, (values.size() - 1) / 2);
  return (lower + value_at_rank(values, values.size() / 2)) / 2;
}

}  // namespace lpcheck
