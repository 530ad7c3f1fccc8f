#pragma once

#include <span>
#include <vector>

#include "lib/bounds/interval_box.hpp"

namespace lpcheck {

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
