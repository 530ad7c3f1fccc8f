#pragma once

#include <span>

#include "lib/bounds/elements.hpp"

/// Interval arithmetic for single elements. `ranges` holds the range of each earlier value, by its number.
///
/// A range is bounded, or undefined, or has an infinite end because the value may be an infinite constant, as a masked
/// action's score is. Overflow, of our doubles or of a runtime's type, never gives an infinite end; it counts as
/// undefined.
namespace lpcheck {

struct AffineRange {
  Enclosure range;
  /// At least the sum of the sizes of its terms.
  double magnitude = 0;
  /// The most by which a runtime's value differs from the exact sum.
  double error = 0;
};

/// What a runtime may compute, and the most by which that differs from the exact function of its operands.
struct RoundedRange {
  Enclosure range;
  double error = 0;
};

AffineRange affine_range(const Element& element, std::span<const Enclosure> ranges,
                         Arithmetic arithmetic = Arithmetic::kRuntime);
/// For any other element, given its exact values and the range of its first operand.
RoundedRange rounded_range(const Rounding& rounding, Enclosure exact, Enclosure operand);
// These two are exact.
Enclosure product_range(Enclosure a, Enclosure b);
Enclosure quotient_range(Enclosure a, Enclosure b);

}  // namespace lpcheck
