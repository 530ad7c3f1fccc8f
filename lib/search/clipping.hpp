#pragma once

#include <span>
#include <vector>

#include "lib/bounds/plane.hpp"

namespace lpcheck {

/// The states at which a plane reaches a level. The plane must outlive it.
struct PlaneConstraint {
  const Plane* plane;
  double level;
  /// The unit in which a mix compares its excess with the others'.
  double unit = 1;
};

/// Shrinks the box around its states that meet all the conditions. False if it is proved that none does.
bool clip(std::span<const PlaneConstraint> conditions, IntervalBox& box);

/// Weights of at most 1, for which the weighted planes come nearest to missing their weighted levels throughout the
/// box. Several planes may each reach their level, though never at the same state; then such a mix misses its own.
std::vector<double> lowest_mix(std::span<const PlaneConstraint> conditions, const IntervalBox& box);

}  // namespace lpcheck
