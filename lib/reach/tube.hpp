#pragma once

#include <span>
#include <vector>

#include "lib/bounds/plane.hpp"

namespace lpcheck::reach {

/// Ranges that hold some values over time. Slice i is for the times from i × width up to the next slice's.
struct Tube {
  double width = 1;
  /// A slice is empty if nothing was followed then.
  std::vector<IntervalBox> slices;

  /// For the times from `first` to `last`.
  void include(double first, double last, std::span<const Enclosure> ranges);
  void include(const Tube& other);
  /// Over all times.
  [[nodiscard]] IntervalBox hull() const;
};

}  // namespace lpcheck::reach
