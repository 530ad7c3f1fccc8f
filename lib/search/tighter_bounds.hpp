#pragma once

#include "lib/quadratic/quadratic_bounder.hpp"
#include "lib/search/cases.hpp"

namespace lpcheck {

/// The bounds that cost many times what planes do, for the cases that planes leave open. A search tries them on its
/// first boxes, and on the parts of a box for as long as they pay. Its arguments must outlive it.
class TighterBounds {
 public:
  TighterBounds(const Bounder& bounder, const Cases& cases) : quadratic_(bounder, cases.watched()) {}

  /// Takes the box that the bounder has just bounded.
  void take_box();
  /// Whether the constraint is met nowhere in the box, where a plane lets its sum reach `linear_peak`.
  bool rules_out(const Constraint& constraint, double linear_peak);
  /// Whether they did so much better than planes in this box that its parts should have them too.
  [[nodiscard]] bool have_paid() const { return have_paid_; }

 private:
  QuadraticBounder quadratic_;
  bool has_quadratic_ = false;
  bool have_paid_ = false;
  int failures_ = 0;
};

}  // namespace lpcheck
