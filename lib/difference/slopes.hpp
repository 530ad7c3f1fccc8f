#pragma once

#include "lib/network/activation.hpp"

namespace lpcheck {

/// A function stays within `offsets` of the line through the origin that has this slope.
struct ParallelBounds {
  double slope = 0;
  Enclosure offsets;
};

/// Over `x`, where the activation's values lie in `values`. Both are bounded.
ParallelBounds parallel_bounds(const Activation& activation, Enclosure x, Enclosure values);

/// It holds (f(b) - f(a)) / (b - a) for any two points of `x`. It is not bounded if nothing is known.
Enclosure chord_slopes(const Activation& activation, Enclosure x);

}  // namespace lpcheck
