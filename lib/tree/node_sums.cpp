#include "lib/tree/node_sums.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "lib/support/extremes.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck::cart {

FixedPoint::FixedPoint(std::span<const double> responses) {
  const auto [lowest, highest] = extremes_of(responses);
  const auto row_bits = static_cast<int>(std::bit_width(responses.size()));
  base = lowest;
  if (highest > lowest) scale = std::ldexp(1.0, std::min(kSumBits - 1 - row_bits - std::ilogb(highest - lowest), 1000));
}

ResponseSummary::ResponseSummary(std::span<const double> responses, FixedPoint fixed) {
  // Measured from one of the responses, the squares lose few digits when the mean is taken out of them.
  const double origin = responses.front();
  const auto [total, squares] = with_widest_vectors([=] {
    constexpr std::size_t kLanes = 32;
    std::array<double, kLanes> lane_totals{};
    std::array<double, kLanes> lane_squares{};
    for_each_in_lanes<kLanes>(responses.size(), [&](std::size_t lane, std::size_t i) {
      const double distance = responses[i] - origin;
      lane_totals[lane] += distance;
      lane_squares[lane] += distance * distance;
    });
    return std::pair(std::accumulate(lane_totals.begin(), lane_totals.end(), 0.0),
                     std::accumulate(lane_squares.begin(), lane_squares.end(), 0.0));
  });
  fixed_total = with_widest_vectors([=] {
    std::int64_t sum = 0;
    for (const double response : responses) sum += fixed(response);
    return sum;
  });
  const double shift = total / static_cast<double>(responses.size());
  mean = origin + shift;
  squared_error = std::max(squares - total * shift, 0.0);
}

}  // namespace lpcheck::cart
