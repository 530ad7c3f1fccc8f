#pragma once

#include <span>
#include <vector>

#include "lib/bounds/enclosure.hpp"

namespace lpcheck {

/// One range for each input of a circuit.
using Cell = std::vector<Enclosure>;

/// A linear function of the inputs.
struct Plane {
  std::vector<double> slopes;
  double offset = 0;

  /// At least its greatest value in the cell.
  [[nodiscard]] double peak(const Cell& cell) const;
  /// At most the share of the cell in which it is below `level`. A side that is only as wide as rounding is taken at
  /// its worst, so a variable that is fixed to one value does not count as a dimension.
  [[nodiscard]] double share_below(const Cell& cell, double level) const;
};

}  // namespace lpcheck
