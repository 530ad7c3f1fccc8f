#include "lib/search/tighter_bounds.hpp"

namespace lpcheck {

void TighterBounds::take_box() {
  has_quadratic_ = quadratic_.take_box();
  have_paid_ = false;
  failures_ = 0;
}

bool TighterBounds::rules_out(const Constraint& constraint, double linear_peak) {
  // In the same time, halving would leave about this share of a plane's excess over the level.
  constexpr double kShareThatPays = 0.5;
  // After these, the box will be halved anyway.
  constexpr int kMostFailures = 2;
  // In multiplications: two seconds or so, since nothing here looks at a deadline.
  constexpr double kMostWorkOfABox = 6e10;
  if (!has_quadratic_ || failures_ == kMostFailures || quadratic_.work() > kMostWorkOfABox) return false;
  const double peak = quadratic_.upper_bound(constraint.sum, constraint.level);
  have_paid_ = have_paid_ || peak - constraint.level < kShareThatPays * (linear_peak - constraint.level);
  if (constraint.is_missed_by(peak)) return true;
  ++failures_;
  return false;
}

}  // namespace lpcheck
