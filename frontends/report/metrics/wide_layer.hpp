#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "lib/interpret/calibration.hpp"

/// How text about a wide layer is kept to a screen.
namespace lpcheck {

/// Up to this many neurons, text lists them all.
inline constexpr std::size_t kWidestListedLayer = kWidestLayerForTrees;
inline constexpr std::size_t kMostRowsShown = 5;

/// Whether text gives a summary in place of a line for each neuron and rule.
inline bool is_summarised(const Program& program, bool verbose) {
  return !verbose && (program.neurons.size() > kWidestListedLayer || is_calibrated(program));
}

/// The positions of up to `count` of the greatest values, from the greatest down.
inline std::vector<std::size_t> greatest(const std::vector<double>& values, std::size_t count) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return values[i]; });
  order.resize(std::min(count, order.size()));
  return order;
}

}  // namespace lpcheck
