#include "lib/bounds/state_box.hpp"

#include "lib/support/error.hpp"

namespace lpcheck {

Enclosure enclose(const Rational& value) {
  const double nearest = value.to_double();
  const int side = std::isinf(nearest) ? -value.sign() : (value - Rational::of_binary(nearest)).sign();
  return {side < 0 ? std::nextafter(nearest, -kInfinity) : nearest,
          side > 0 ? std::nextafter(nearest, kInfinity) : nearest};
}

Interval decimals_around(Enclosure range) {
  if (!range.is_bounded()) return {};
  const double size = std::max({range.width(), range.magnitude() * 1e-9, 1e-30});
  const Rational step = Rational::power_of_ten(Rational::of_binary(size).decimal_exponent() - 3);
  const auto below = [&](double value) { return (Rational::of_binary(value) / step).floor() * step; };
  return {Bound{below(range.low)}, Bound{-below(-range.high)}};
}

StateBox::StateBox(std::vector<std::string> names, Box exact) : names_(std::move(names)), exact_(std::move(exact)) {
  for (const std::string& name : names_) {
    const Interval side = exact_.side(name);
    if (!side.low || !side.high || exact_.empty()) throw SelfCheckError("a box of states is empty or unbounded");
    enclosure_.push_back(enclose(side.low->value).hull(enclose(side.high->value)));
    fixed_.push_back(side.is_point());
  }
}

double StateBox::share_in(const IntervalBox& part) const {
  double share = 1;
  for (std::size_t i = 0; i < part.size(); ++i) {
    if (!fixed_[i]) share *= part[i].width() / enclosure_[i].width();
  }
  return share;
}

double StateBox::inflation() const {
  Rational ratio = 1;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (fixed_[i]) continue;
    const Rational outer = Rational::of_binary(enclosure_[i].high) - Rational::of_binary(enclosure_[i].low);
    const double rounded_up = enclose(ratio * outer / exact_.side(names_[i]).length().value_or(1)).high;
    if (rounded_up > kLargestValue) return std::numeric_limits<double>::infinity();
    ratio = Rational::of_binary(rounded_up);
  }
  return ratio.to_double();
}

std::optional<StateBox> StateBox::narrowed_by(const Formula& formula) const {
  Box box = exact_;
  const Box stated = Box::implied_by(formula);
  if (stated.empty()) return std::nullopt;
  for (const std::string& name : names_) box.intersect(name, stated.side(name));
  return box.empty() ? std::nullopt : std::optional(StateBox(names_, box));
}

Formula StateBox::simplified(const Formula& formula) const {
  return flattened(map_atoms(formula, [&](const Atom& written) {
    Atom atom = written;
    for (const Linear* sum : {&written.left, &written.right}) {
      for (const Term& term : sum->terms) {
        if (const Interval side = exact_.side(term.variable); side.is_point())
          atom = atom.given(term.variable, side.low->value);
      }
    }
    const std::optional<Threshold> threshold = as_threshold(atom);
    if (!threshold) return comparison(atom);
    const bool negate = threshold->relation == Relation::kNotEqual;
    const Interval wanted = Interval::where(negate ? Relation::kEqual : threshold->relation, threshold->value);
    const Interval side = exact_.side(threshold->variable);
    if (wanted.contains(side)) return constant(!negate);
    return wanted.meets(side) ? comparison(atom) : constant(negate);
  }));
}

IntervalBox StateBox::middle_of(IntervalBox sides) const {
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (!fixed_[i]) sides[i] = Enclosure::at(sides[i].middle());
  }
  return sides;
}

IntervalBox StateBox::at_shares(std::span<const double> shares) const {
  IntervalBox sides = enclosure_;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (!fixed_[i]) sides[i] = Enclosure::at(std::min(sides[i].low + shares[i] * sides[i].width(), sides[i].high));
  }
  return sides;
}

IntervalBox StateBox::enclosure_of(const Point& state) const {
  IntervalBox sides;
  for (const std::string& name : names_) sides.push_back(enclose(state.at(name)));
  return sides;
}

std::optional<Point> StateBox::rounded(const IntervalBox& state, int digits) const {
  Point point;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const Interval side = exact_.side(names_[i]);
    const int places = digits - 1 - side.length().value_or(1).decimal_exponent();
    Rational value = fixed_[i] ? side.simple_point() : Rational::of_binary(state[i].low).rounded(places);
    // A search often ends on a face, and rounding may then leave the box.
    if (side.low && value <= side.low->value && !side.contains(value)) value = value + Rational::power_of_ten(-places);
    if (side.high && value >= side.high->value && !side.contains(value))
      value = value - Rational::power_of_ten(-places);
    if (!side.contains(value)) return std::nullopt;
    point[names_[i]] = value;
  }
  return point;
}

}  // namespace lpcheck
