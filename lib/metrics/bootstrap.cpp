#include "lib/metrics/bootstrap.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "lib/support/parallel.hpp"
#include "lib/support/random.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck {
namespace {

/// With more units than this, they are pooled into groups, and groups are resampled. Groups of independent units are
/// independent, so the interval stays valid, and its cost stays bounded.
constexpr std::size_t kMostGroups = 500;
constexpr std::size_t kDrawsPerTask = 25;

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], position - std::floor(position));
}

}  // namespace

std::vector<Estimate> bootstrap(const std::vector<std::vector<double>>& units, const Statistic& statistic,
                                ResamplingSeed seed, std::size_t resamples) {
  const std::size_t width = units.front().size();
  const std::size_t count = std::min(units.size(), kMostGroups);
  const auto column = [&](const std::vector<double>& sums) {
    return Eigen::Map<const Eigen::VectorXd>(sums.data(), static_cast<Eigen::Index>(width));
  };
  std::vector<Eigen::VectorXd> groups(count, Eigen::VectorXd::Zero(static_cast<Eigen::Index>(width)));
  for (std::size_t u = 0; u < units.size(); ++u) groups[u % count] += column(units[u]);
  const auto measure = [&](const std::vector<double>& weights) {
    // A third of the groups are not drawn, and a branch on that would be mispredicted as often.
    std::vector<std::size_t> drawn(count);
    std::size_t drawn_count = 0;
    for (std::size_t g = 0; g < count; ++g) {
      drawn[drawn_count] = g;
      drawn_count += weights[g] > 0 ? 1 : 0;
    }
    drawn.resize(drawn_count);
    std::vector<double> sums(width);
    with_widest_vectors([&, width, totals = sums.data()] {
      for (const std::size_t g : drawn) {
        const double weight = weights[g];
        const double* added = groups[g].data();
        for (std::size_t i = 0; i < width; ++i) totals[i] += weight * added[i];
      }
    });
    return statistic(sums);
  };

  std::vector<Estimate> estimates;
  for (const std::optional<double>& value : measure(std::vector(count, 1.0))) estimates.push_back({value});
  if (count < 2 || !seed) return estimates;
  const std::uint64_t base_seed = *seed;

  std::vector<std::vector<std::optional<double>>> draws(resamples);
  parallel_for((resamples + kDrawsPerTask - 1) / kDrawsPerTask, [&](std::size_t task) {
    Random random(base_seed, task);
    for (std::size_t d = task * kDrawsPerTask; d < std::min(resamples, (task + 1) * kDrawsPerTask); ++d) {
      std::vector<double> weights(count);
      for (std::size_t i = 0; i < count; ++i) ++weights[random.below(count)];
      draws[d] = measure(weights);
    }
  });
  for (std::size_t m = 0; m < estimates.size(); ++m) {
    std::vector<double> values;
    for (const auto& draw : draws) {
      if (const auto& value = draw[m]) values.push_back(*value);
    }
    if (!estimates[m].value || values.size() <= resamples / 2) continue;
    std::ranges::sort(values);
    estimates[m].interval = Range{quantile(values, 0.025), quantile(values, 0.975)};
  }
  return estimates;
}

Estimate mean_of(std::span<const double> values, ResamplingSeed seed) {
  if (values.empty()) return {};
  std::vector<std::vector<double>> units;
  for (const double value : values) units.push_back({value, 1});
  const auto mean = [](std::span<const double> sums) { return std::vector{std::optional(sums[0] / sums[1])}; };
  return bootstrap(units, mean, seed).front();
}

}  // namespace lpcheck
