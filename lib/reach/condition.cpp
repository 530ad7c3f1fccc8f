#include "lib/reach/condition.hpp"

#include "lib/reach/sets/ranges.hpp"

namespace lpcheck::reach {
namespace {

/// For a difference whose sign lies between these two.
Truth truth_between(Relation relation, int least_sign, int greatest_sign) {
  bool somewhere = false;
  bool everywhere = true;
  for (int sign = least_sign; sign <= greatest_sign; ++sign) {
    somewhere = somewhere || holds(relation, sign);
    everywhere = everywhere && holds(relation, sign);
  }
  if (everywhere) return Truth::kEverywhere;
  return somewhere ? Truth::kUnknown : Truth::kNowhere;
}

Truth truth_at_start(const Atom& atom, const ClosedLoop& loop) {
  const Linear difference = atom.difference();
  Rational least = difference.constant;
  Rational greatest = difference.constant;
  for (const Term& term : difference.terms) {
    const Interval side = loop.start.exact().side(term.variable);
    if (!side.length()) return Truth::kUnknown;
    const bool is_angle = loop.plant.expressions[loop.plant.names.at(term.variable)].kind == Expressions::Kind::kWrap;
    if (is_angle && enclose(side.low->value).hull(enclose(side.high->value)).magnitude() >= std::numbers::pi)
      return Truth::kUnknown;
    const bool rises = term.coefficient.sign() > 0;
    least = least + term.coefficient * (rises ? side.low : side.high)->value;
    greatest = greatest + term.coefficient * (rises ? side.high : side.low)->value;
  }
  return truth_between(atom.relation, least.sign(), greatest.sign());
}

}  // namespace

Truth Condition::Comparison::over(Enclosure range) const {
  if (!range.is_defined()) return Truth::kUnknown;
  const auto sign_of_difference = [](double a, double b) { return (a > b ? 1 : 0) - (a < b ? 1 : 0); };
  return truth_between(relation, sign_of_difference(range.low, threshold.high),
                       sign_of_difference(range.high, threshold.low));
}

Condition::Condition(const Formula& formula, const ClosedLoop& loop, Expressions& expressions)
    : root_(AndOrTree<std::size_t>::of(flattened(formula),
                                       [&](const Atom& atom) { return add(atom, loop, expressions); })) {}

std::size_t Condition::add(const Atom& written, const ClosedLoop& loop, Expressions& expressions) {
  const Atom atom = written.normalised();
  Expr sum = expressions.number(0);
  for (const Term& term : atom.left.terms) {
    const Expr coefficient = expressions.number(term.coefficient);
    sum = expressions.add(sum, expressions.multiply(coefficient, loop.plant.names.at(term.variable)));
  }
  const auto quantity = static_cast<std::size_t>(std::ranges::find(quantities_, sum) - quantities_.begin());
  if (quantity == quantities_.size()) quantities_.push_back(sum);
  comparisons_.push_back(
      {quantity, atom.relation, enclose(atom.right.constant - atom.left.constant), truth_at_start(atom, loop)});
  return comparisons_.size() - 1;
}

Truth Condition::truth(std::span<const Truth> comparisons) const {
  return root_.value(Truth::kNowhere, Truth::kEverywhere, [&](std::size_t i) { return comparisons[i]; });
}

Truth Condition::over(std::span<const Enclosure> ranges) const {
  return root_.value(Truth::kNowhere, Truth::kEverywhere,
                     [&](std::size_t i) { return comparisons_[i].over(ranges[comparisons_[i].quantity]); });
}

double Condition::margin(std::span<const double> values) const {
  return root_.value(-kLargestValue, kLargestValue, [&](std::size_t i) {
    const Comparison& comparison = comparisons_[i];
    const double excess = values[comparison.quantity] - comparison.threshold.middle();
    const double distance = std::abs(excess) + kUnderflow;
    return holds(comparison.relation, (excess > 0 ? 1 : 0) - (excess < 0 ? 1 : 0)) ? distance : -distance;
  });
}

}  // namespace lpcheck::reach
