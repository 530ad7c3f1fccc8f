#pragma once

#include "lib/network/activation.hpp"

namespace lpcheck {

/// Two lines between which a function stays.
struct Relaxation {
  Line lower;
  Line upper;

  static Relaxation flat(Enclosure values) { return {{0, values.low}, {0, values.high}}; }
};

/// Over `x`, where the activation's values lie in `values`. Both are bounded.
Relaxation relax(const Activation& activation, Enclosure x, Enclosure values);

/// Two parallel lines, as affine arithmetic needs them: f(x) - slope × x lies in `offsets`, and f(x) in `values`.
struct ParallelBounds {
  double slope = 0;
  Enclosure offsets;
  Enclosure values;
};

/// Over `x`, given the activation's image of it. For a ReLU, these are the lines of DeepZ (Singh, Gehr, Mirman,
/// Püschel and Vechev, NeurIPS 2018).
ParallelBounds parallel_bounds(const Activation& activation, Enclosure x, Enclosure values);

/// At least the distance from the middle of a range to either end.
inline double radius_of(Enclosure x) {
  return x.low == x.high ? 0 : round_up(std::max(x.high - x.middle(), x.middle() - x.low));
}

/// It holds a b - b₀ a - a₀ b, where a₀ and b₀ are the middles. That equals (a - a₀)(b - b₀) - a₀ b₀.
inline Enclosure product_offsets(Enclosure a, Enclosure b) {
  return (-a.middle() * Enclosure::at(b.middle())).widened(round_up(radius_of(a) * radius_of(b)));
}

/// It holds (f(b) - f(a)) / (b - a) for any two points of `x`. It is not bounded if nothing is known.
Enclosure chord_slopes(const Activation& activation, Enclosure x);

}  // namespace lpcheck
