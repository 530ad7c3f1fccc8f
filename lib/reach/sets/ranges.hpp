#pragma once

#include <numbers>
#include <optional>

#include "lib/bounds/relaxation.hpp"

/// Interval arithmetic whose rounding never crosses zero, so that a sum of squares has a root. Each result is bounded
/// or undefined, and so must the operands be.
namespace lpcheck::reach {

inline constexpr Enclosure kTurn{2 * std::numbers::pi, 2 * std::numbers::pi * (1 + kRounding)};
inline constexpr Enclosure kWrappedAngles{-kTurn.high / 2, kTurn.high / 2};

inline Enclosure bounded_or_undefined(Enclosure x) { return x.is_bounded() ? x : Enclosure::undefined(); }

/// For two ranges of one value. They can miss each other only on a branch that no trajectory takes.
inline Enclosure narrowed(Enclosure range, Enclosure also) {
  const Enclosure both = range.within(also);
  return both.is_defined() ? both : range;
}

inline Enclosure range_of_sum(Enclosure a, Enclosure b) {
  // A sum does not underflow.
  const double low = a.low + b.low;
  const double high = a.high + b.high;
  return bounded_or_undefined({low - std::abs(low) * kRounding, high + std::abs(high) * kRounding});
}

inline Enclosure range_of_product(Enclosure a, Enclosure b) {
  if (!a.is_defined() || !b.is_defined()) return Enclosure::undefined();
  Enclosure product = a * b;
  if ((a.low >= 0 && b.low >= 0) || (a.high <= 0 && b.high <= 0)) product.low = std::max(product.low, 0.0);
  if ((a.low >= 0 && b.high <= 0) || (a.high <= 0 && b.low >= 0)) product.high = std::min(product.high, 0.0);
  return bounded_or_undefined(product);
}

inline Enclosure range_of_maximum(Enclosure a, Enclosure b) {
  if (!a.is_defined() || !b.is_defined()) return Enclosure::undefined();
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

/// What to add to all these angles to wrap them. Nothing if they may differ in that.
inline std::optional<Enclosure> wrapping_shift(Enclosure angles) {
  const double turns = std::round(angles.middle() / kTurn.low);
  const Enclosure shift = turns == 0 ? Enclosure::at(0) : -turns * kTurn;
  return (angles + shift).magnitude() < std::numbers::pi ? std::optional(shift) : std::nullopt;
}

inline Enclosure range_of_wrapped(Enclosure angles) {
  if (!angles.is_defined()) return angles;
  const std::optional<Enclosure> shift = wrapping_shift(angles);
  return shift ? range_of_sum(angles, *shift) : kWrappedAngles;
}

}  // namespace lpcheck::reach
