#pragma once

#include <span>

#include "lib/bounds/elements.hpp"

/// Interval arithmetic for single elements. `ranges` holds the range of each earlier value, by its number.
///
/// A range is bounded, or undefined, or has an infinite end because the value may be an infinite constant, as a masked
/// action's score is. Overflow never gives an infinite end; it counts as undefined.
namespace lpcheck {

struct AffineRange {
  Enclosure range;
  /// At least the sum of the sizes of its terms.
  double magnitude = 0;
};

AffineRange affine_range(const Element& element, std::span<const Enclosure> ranges);
Enclosure product_range(Enclosure a, Enclosure b);
Enclosure quotient_range(Enclosure a, Enclosure b);

}  // namespace lpcheck
