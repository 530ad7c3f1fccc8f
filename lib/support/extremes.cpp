#include "lib/support/extremes.hpp"

#include <algorithm>
#include <array>

#include "lib/support/simd.hpp"

namespace lpcheck {

std::pair<double, double> extremes_of(std::span<const double> values) {
  return with_widest_vectors([values] {
    constexpr std::size_t kLanes = 32;
    std::array<double, kLanes> lowest{};
    lowest.fill(values.front());
    std::array<double, kLanes> highest = lowest;
    for_each_in_lanes<kLanes>(values.size(), [&](std::size_t lane, std::size_t i) {
      const double value = values[i];
      lowest[lane] = value < lowest[lane] ? value : lowest[lane];
      highest[lane] = value > highest[lane] ? value : highest[lane];
    });
    return std::pair(std::ranges::min(lowest), std::ranges::max(highest));
  });
}

}  // namespace lpcheck
