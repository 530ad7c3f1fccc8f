#pragma once

#include <span>
#include <vector>

#include "lib/network/enclosure.hpp"

namespace lpcheck {

/// A box with doubles for ends: one range for each input of a graph.
using IntervalBox = std::vector<Enclosure>;

/// Such a side may stand for one number, so it does not count as a dimension.
inline bool is_as_narrow_as_rounding(Enclosure side) {
  return side.width() <= 4 * kRounding * side.magnitude() + kUnderflow;
}

/// A linear function of the inputs.
struct Plane {
  std::vector<double> slopes;
  double offset = 0;

  /// At least its greatest value in the box.
  [[nodiscard]] double peak(const IntervalBox& box) const;
  /// At most the share of the box in which it is below `level`. A side that is only as wide as rounding is taken at
  /// its worst, so a variable that is fixed to one value does not count as a dimension.
  [[nodiscard]] double share_below(const IntervalBox& box, double level) const;
};

}  // namespace lpcheck
