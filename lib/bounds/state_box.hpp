#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/bounds/plane.hpp"
#include "lib/logic/box.hpp"

namespace lpcheck {

/// The narrowest doubles around a number.
Enclosure enclose(const Rational& value);
/// Short decimals around a range, each within a thousandth of its width of an end. An unbounded one gives the whole
/// line.
Interval decimals_around(Enclosure range);

/// An exact, bounded, non-empty box of states, in the order of a graph's inputs.
class StateBox {
 public:
  StateBox(std::vector<std::string> names, Box exact);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const Box& exact() const { return exact_; }
  /// The narrowest doubles around it.
  [[nodiscard]] const IntervalBox& enclosure() const { return enclosure_; }
  [[nodiscard]] bool is_fixed(std::size_t side) const { return fixed_[side]; }
  /// A part's share of the enclosure's volume, with a few roundings for each side. Fixed sides do not count.
  [[nodiscard]] double share_in(const IntervalBox& part) const;
  /// At least the ratio of the enclosure's volume to the box's own.
  [[nodiscard]] double inflation() const;

  /// Without the states that a conjunct of the formula rules out by one bound. Nothing if none remain.
  [[nodiscard]] std::optional<StateBox> narrowed_by(const Formula& formula) const;
  /// With each comparison that the box settles replaced by its truth. Rounding could not settle one on the box's edge.
  [[nodiscard]] Formula simplified(const Formula& formula) const;

  /// One state: the middle of a part of the box, or a share of the way along each side of the box.
  [[nodiscard]] IntervalBox middle_of(IntervalBox sides) const;
  [[nodiscard]] IntervalBox at_shares(std::span<const double> shares) const;
  [[nodiscard]] IntervalBox enclosure_of(const Point& state) const;
  /// Such a state, to so many digits of each side's width. Nothing if that puts it outside the box.
  [[nodiscard]] std::optional<Point> rounded(const IntervalBox& state, int digits) const;

 private:
  std::vector<std::string> names_;
  Box exact_;
  IntervalBox enclosure_;
  std::vector<bool> fixed_;
};

}  // namespace lpcheck
