#pragma once

#include "lib/bounds/elements.hpp"
#include "lib/bounds/envelope.hpp"
#include "lib/bounds/kernels.hpp"

/// The linear bounds of each kind of element. `ranges` holds the range of each value up to the element, by its number.
namespace lpcheck {

/// Level bounds, or none if the range is not bounded.
inline void bound_by_range(Enclosure range, ValueBounds& bounds) {
  bounds.lower = {{}, range.low};
  bounds.upper = {{}, range.high};
  bounds.magnitude = range.is_bounded() ? range.magnitude() : kInfinity;
  bounds.operand_count = 0;
  bounds.adjustable = false;
}

/// For a value that is exactly a linear function of one operand, whose range is bounded.
inline void bound_by_line(Line line, ValueId operand, Enclosure operand_range, ValueBounds& bounds) {
  bounds.lower = bounds.upper = {{line.slope, 0}, line.offset};
  bounds.magnitude = std::abs(line.offset) + std::abs(line.slope) * operand_range.magnitude();
  bounds.operands[0] = operand;
  bounds.operand_count = line.slope == 0 ? 0 : 1;
  bounds.adjustable = false;
}

/// Moves the bounds apart by what a runtime may add to the value.
inline void widen_bounds(double error, ValueBounds& bounds) {
  if (error == 0) return;
  bounds.lower.offset = round_down(bounds.lower.offset - error);
  bounds.upper.offset = round_up(bounds.upper.offset + error);
  bounds.magnitude += 2 * error;
}

void bound_by_envelope(const Envelope& envelope, ValueId operand, Enclosure operand_range, ValueBounds& bounds);

/// For an element that is neither an activation nor a row of a matrix, and takes no one operand throughout the box. For
/// a minimum or a maximum, `difference` is the range of its first operand less its second.
void bound_by_operands(const Element& element, std::span<const Enclosure> ranges, Enclosure difference,
                       ValueBounds& bounds);

}  // namespace lpcheck
