#include "lib/logic/interval.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {
namespace {

using End = std::optional<Bound>;

bool lower_is_looser(const End& a, const End& b) {
  if (!a || !b) return !a && b;
  return a->value == b->value ? a->closed && !b->closed : a->value < b->value;
}

bool upper_is_looser(const End& a, const End& b) {
  if (!a || !b) return !a && b;
  return a->value == b->value ? a->closed && !b->closed : a->value > b->value;
}

bool nothing_between(const End& low, const End& high) {
  if (!low || !high) return false;
  const auto order = low->value <=> high->value;
  return std::is_eq(order) ? !(low->closed && high->closed) : std::is_gt(order);
}

}  // namespace

Interval Interval::where(Relation relation, const Rational& value) {
  const Bound bound{value, holds(relation, 0)};
  Interval result;
  if (!holds(relation, -1)) result.low = bound;
  if (!holds(relation, 1)) result.high = bound;
  return result;
}

bool Interval::empty() const { return nothing_between(low, high); }

bool Interval::contains(const Rational& value) const { return meets({Bound{value}, Bound{value}}); }

bool Interval::contains(const Interval& other) const {
  return !lower_is_looser(other.low, low) && !upper_is_looser(other.high, high);
}

bool Interval::meets(const Interval& other) const {
  return !nothing_between(low, other.high) && !nothing_between(other.low, high);
}

void Interval::intersect(const Interval& other) {
  if (lower_is_looser(low, other.low)) low = other.low;
  if (upper_is_looser(high, other.high)) high = other.high;
}

void Interval::include(const Interval& other) {
  if (lower_is_looser(other.low, low)) low = other.low;
  if (upper_is_looser(other.high, high)) high = other.high;
}

std::optional<Rational> Interval::length() const {
  if (!low || !high) return std::nullopt;
  return high->value - low->value;
}

Rational Interval::simple_point(double position) const {
  // An infinite end is replaced by one at a distance on the scale of the finite end.
  const auto reach = [](const Rational& end) { return std::max(end.abs(), Rational(2)); };
  Rational from = low ? low->value : high ? high->value - reach(high->value) : Rational(-1);
  const Rational to = high ? high->value : low ? low->value + reach(low->value) : Rational(1);
  if (from == to) return from;
  const Rational width = to - from;
  const Rational target = from + width * Rational::of_binary(position);
  const double off_centre = std::abs(position - 0.5);
  const Rational slack = width * Rational::of_binary(off_centre == 0 ? 0.3 : (0.5 - off_centre) / 50);
  for (int places = -width.decimal_exponent() - 1;; ++places) {
    Rational candidate = target.rounded(places);
    if ((candidate - target).abs() <= slack) return candidate;
  }
}

Formula Interval::to_formula(const std::string& variable) const {
  const auto below = [](const Bound& bound) { return bound.closed ? Relation::kLessEqual : Relation::kLess; };
  if (low && high) {
    if (is_point()) return comparison(variable, Relation::kEqual, low->value);
    Formula chain = conjunction({comparison({Linear::of(low->value), below(*low), Linear::of(variable)}),
                                 comparison(variable, below(*high), high->value)});
    chain.spelling = Formula::Spelling::kChain;
    return chain;
  }
  if (low) return comparison(variable, mirrored(below(*low)), low->value);
  return high ? comparison(variable, below(*high), high->value) : constant(true);
}

bool starts_before(const Interval& a, const Interval& b) { return lower_is_looser(a.low, b.low); }

}  // namespace lpcheck
