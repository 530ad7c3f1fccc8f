#include "lib/support/extremes.hpp"

#include <algorithm>
#include <array>

#include "lib/support/simd.hpp"

namespace lpcheck {

std::pair<double, double> extremes_of(std::span<const double> values) {
  return with_widest_vectors([values](auto /*vector_bytes*/) {
    // Several running extremes side by side fill the vectors, and need not wait for each other.
    constexpr std::size_t kLanes = 32;
    std::array<double, kLanes> lowest{};
    lowest.fill(values.front());
    std::array<double, kLanes> highest = lowest;
    const auto take = [&](std::size_t lane, double value) {
      lowest[lane] = value < lowest[lane] ? value : lowest[lane];
      highest[lane] = value > highest[lane] ? value : highest[lane];
    };
    std::size_t done = 0;
    for (; done + kLanes <= values.size(); done += kLanes) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) take(lane, values[done + lane]);
    }
    for (std::size_t lane = 0; done + lane < values.size(); ++lane) take(lane, values[done + lane]);
    return std::pair(std::ranges::min(lowest), std::ranges::max(highest));
  });
}

}  // namespace lpcheck
