#pragma once

#include <array>
#include <span>
#include <vector>

#include "lib/network/enclosure.hpp"

namespace lpcheck {

class Random;

/// A box with doubles for ends: one range for each input of a graph.
using IntervalBox = std::vector<Enclosure>;

/// Such a side may stand for one number, so it does not count as a dimension.
inline bool is_as_narrow_as_rounding(Enclosure side) {
  return side.width() <= 4 * kRounding * side.magnitude() + kUnderflow;
}

/// The lower half and the upper, which share the middle of that side.
std::array<IntervalBox, 2> halves_of(IntervalBox box, std::size_t side);

// The searches for a witness use these, and no proof does.

[[nodiscard]] bool is_inside(std::span<const double> state, const IntervalBox& box);
std::vector<double> centre_of(const IntervalBox& box);
/// The box that holds just this state.
IntervalBox box_at(std::span<const double> state);
/// Uniform in a box that is longer at each end by `overshoot` times its side, and then moved to the nearest state of
/// this one. So an overshoot puts states on the faces, where violations tend to lie.
std::vector<double> random_state(const IntervalBox& box, Random& random, double overshoot = 0);

/// One coordinate of a step of projected gradient ascent: by a share of the side along the slope's sign, and no further
/// than the side's end.
inline double ascended(double x, double slope, double share, Enclosure side) {
  if (!(std::abs(slope) > 0)) return x;
  return std::clamp(x + std::copysign(share, slope) * side.width(), side.low, side.high);
}

}  // namespace lpcheck
