#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace lpcheck {

struct Range {
  double low = 0;
  double high = 0;
};

/// A measure: nothing where it is undefined, and its 95% interval where resampling gives one.
struct Estimate {
  std::optional<double> value;
  std::optional<Range> interval;
};

/// Empty when only point estimates are wanted.
using ResamplingSeed = std::optional<std::uint64_t>;

/// Computes several measures from sums. A measure that is undefined for these sums is left empty.
using Statistic = std::function<std::vector<std::optional<double>>(std::span<const double> sums)>;

/// Percentile bootstrap. Each unit (an episode, say) is a list of sums of one length; the statistic is taken of
/// the units' total, and of the totals of `resamples` seeded draws with replacement. One unit gives no interval.
std::vector<Estimate> bootstrap(const std::vector<std::vector<double>>& units, const Statistic& statistic,
                                ResamplingSeed seed, std::size_t resamples = 1000);

/// The mean of independent values.
Estimate mean_of(std::span<const double> values, ResamplingSeed seed);

}  // namespace lpcheck
