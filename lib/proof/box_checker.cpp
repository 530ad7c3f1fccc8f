// A sum is bounded by putting, from the last value to the first, each value's equation or a line above its function in
// its place, until only the inputs are left. Every coefficient is an interval, and the constant is rounded upwards.
#include "lib/proof/box_checker.hpp"

#include <array>

namespace lpcheck::proof {
namespace {

/// Twice the relative error of one rounding.
constexpr double kEpsilon = 0x1p-52;
/// More than underflow can lose in a whole sum: a billion products, each then multiplied by two moderate numbers.
constexpr double kUnderflowLoss = 1e-100;

}  // namespace

BoxChecker::BoxChecker(const Equations& equations, const Violation& violation)
    : equations_(equations),
      violation_(violation),
      ranges_(equations.value_count()),
      relaxed_(equations.value_count()),
      errors_(equations.value_count()),
      middles_(equations.value_count()),
      sizes_(equations.value_count()) {}

Range BoxChecker::range_of(const Sum& sum) const {
  if (!Range::at(sum.constant).is_moderate()) return {-kUnbounded, kUnbounded};
  Range total = Range::at(sum.constant);
  for (const auto& [first, weights] : sum.runs) {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (!Range::at(weights[i]).is_moderate()) return {-kUnbounded, kUnbounded};
      total = total + weights[i] * ranges_[first + i];
      if (!sum.is_rounded) continue;
      const double error = product_up(std::abs(weights[i]) * kEpsilon + kUnderflowLoss, ranges_[first + i].magnitude());
      total = total + Range{-error, error};
    }
  }
  return total;
}

void BoxChecker::start_sum() {
  std::ranges::fill(middles_, 0);
  std::ranges::fill(sizes_, 0);
  terms_ = 0;
  constant_ = kUnderflowLoss;
}

/// The factor may be a rounding away from the one that is meant, if the sum has no constant.
void BoxChecker::add_to_sum(double factor, const Sum& sum) {
  constant_ = sum_up(constant_, product_up(factor, sum.constant));
  terms_ += sum.runs.size();
  for (const auto& [first, weights] : sum.runs) {
    double* const middles = &middles_[first];
    double* const sizes = &sizes_[first];
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double term = factor * weights[i];
      middles[i] += term;
      sizes[i] += std::abs(term);
    }
  }
}

/// Gives the middle of the value's coefficient, and adds to the constant the most that the rest of it can be worth.
double BoxChecker::take_coefficient(ValueId value) {
  if (sizes_[value] == 0) return 0;
  // A rounding for each addition, and for a term's product, its factor and its weight.
  const double radius = sizes_[value] * kEpsilon * static_cast<double>(terms_ + 4);
  constant_ = sum_up(constant_, product_up(radius, ranges_[value].magnitude()));
  if (Range::at(sizes_[value]).is_moderate()) return middles_[value];
  constant_ = kUnbounded;
  return 0;
}

double BoxChecker::greatest_of_sum(std::size_t equations_before) {
  for (std::size_t position = equations_before; position-- > 0;) {
    const Equation& equation = equations_.in_order()[position];
    double coefficient = take_coefficient(equation.value);
    if (coefficient == 0) continue;
    constant_ = sum_up(constant_, product_up(std::abs(coefficient), errors_[equation.value]));
    if (equation.added) add_to_sum(coefficient, {{{*equation.added, {1}}}});
    if (equation.function != nullptr) {
      const Relaxed& relaxed = relaxed_[equation.value];
      const double sign = coefficient > 0 ? 1 : -1;
      Line line = sign > 0 ? relaxed.above : relaxed.above_negated;
      if (relaxed.given_slope)
        line = {sign * *relaxed.given_slope, offset_above(relaxed.knots, sign, sign * *relaxed.given_slope)};
      constant_ = sum_up(constant_, product_up(std::abs(coefficient), line.offset));
      coefficient = std::abs(coefficient) * line.slope;
    }
    if (!Range::at(coefficient).is_moderate()) return kUnbounded;
    if (coefficient != 0) add_to_sum(coefficient, equation.argument);
  }
  for (ValueId input = 0; input < inputs_; ++input) {
    const double term = (take_coefficient(input) * ranges_[input]).high;
    constant_ = sum_up(constant_, term);
  }
  if (!std::isfinite(constant_)) return kUnbounded;
  return constant_;
}

void BoxChecker::relax(std::size_t position, Range argument) {
  const Equation& equation = equations_.in_order()[position];
  Relaxed& relaxed = relaxed_[equation.value];
  equation.function->knots_over(argument, relaxed.knots);
  for (const double sign : {1.0, -1.0}) {
    if (relaxed.knots.size() == 2) break;
    start_sum();
    add_to_sum(sign, equation.argument);
    const double greatest = greatest_of_sum(position);
    if (sign > 0) argument.high = std::min(argument.high, greatest);
    if (sign < 0) argument.low = std::max(argument.low, -greatest);
    equation.function->knots_over(argument, relaxed.knots);
  }
  const auto is_moderate = [](const Knot& knot) { return knot.y.is_moderate(); };
  if (relaxed.knots.empty() || !std::ranges::all_of(relaxed.knots, is_moderate)) {
    ranges_[equation.value] = {-kUnbounded, kUnbounded};
    return;
  }
  const auto line_above = [&](double sign) {
    const double slope = closest_slope(relaxed.knots, sign);
    return Line{slope, offset_above(relaxed.knots, sign, slope)};
  };
  relaxed.above = line_above(1);
  relaxed.above_negated = line_above(-1);
  ranges_[equation.value] = equation.function->values_at(relaxed.knots);
  if (equation.added) ranges_[equation.value] = ranges_[equation.value] + ranges_[*equation.added];
}

void BoxChecker::round_sum(const Equation& equation) {
  const Sum& sum = equation.argument;
  const FloatFormat& type = equation.rounding.format();
  double size = std::abs(sum.constant);
  // At the low end and at the high end: how many terms are not zero, and whether all are numbers of the type.
  std::array<int, 2> terms{sum.constant == 0 ? 0 : 1, sum.constant == 0 ? 0 : 1};
  std::array<bool, 2> fit{};
  fit.fill(equation.rounding.is_monotone && !sum.is_rounded && type.holds(sum.constant));
  for (const auto& [first, weights] : sum.runs) {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const Range term = weights[i] * ranges_[first + i];
      size = sum_up(size, term.magnitude());
      for (const std::size_t end : {0, 1}) {
        const double at_end = end == 0 ? term.low : term.high;
        terms[end] += at_end == 0 ? 0 : 1;
        fit[end] = fit[end] && terms[end] <= 2 && type.holds(at_end);
      }
    }
  }
  const double error = errors_[equation.value] = equation.rounding.error(size);
  Range& range = ranges_[equation.value];
  // Rounding keeps the order of numbers, so it never takes a value past a number of the type.
  if (!fit[0] || !type.holds(range.low)) range.low = -sum_up(-range.low, error);
  if (!fit[1] || !type.holds(range.high)) range.high = sum_up(range.high, error);
  if (type.overflows_at(size + error)) range = {-kUnbounded, kUnbounded};
}

void BoxChecker::round_function(const Equation& equation) {
  Range& range = ranges_[equation.value];
  const double error = errors_[equation.value] =
      equation.rounding.error(range.magnitude(), range_of(equation.argument).magnitude());
  range = range + Range{-error, error};
  if (equation.rounding.is_never_negative) range.low = std::max(range.low, 0.0);
  if (equation.rounding.format().overflows_at(range.magnitude())) range = {-kUnbounded, kUnbounded};
}

void BoxChecker::bound(std::span<const Range> box) {
  inputs_ = box.size();
  std::ranges::copy(box, ranges_.begin());
  is_bounded_ = std::ranges::all_of(box, &Range::is_moderate);
  for (std::size_t position = 0; position < equations_.in_order().size() && is_bounded_; ++position) {
    const Equation& equation = equations_.in_order()[position];
    const Range argument = ranges_[equation.value] = range_of(equation.argument);
    if (argument.is_moderate() && equation.function != nullptr) relax(position, argument);
    if (equation.rounding.rounds() && ranges_[equation.value].is_moderate()) {
      if (equation.function == nullptr) round_sum(equation);
      if (equation.function != nullptr) round_function(equation);
    }
    is_bounded_ = ranges_[equation.value].is_moderate();
  }
}

bool BoxChecker::confirms(const Closure& closure) {
  if (!is_bounded_ || closure.case_number >= violation_.cases.size()) return false;
  const Violation::Case& members = violation_.cases[closure.case_number];
  const std::span<const ValueId> activations = equations_.activations();
  const auto is_valid_slope = [&](const auto& given) {
    return given.first < activations.size() && Range::at(given.second).is_moderate();
  };
  if (!std::ranges::all_of(closure.slopes, is_valid_slope)) return false;

  start_sum();
  double level = 0;
  double greatest_by_ranges = 0;
  bool strict = false;
  for (const auto& [position, multiplier] : closure.multipliers) {
    if (position >= members.size() || !(multiplier > 0 && multiplier <= 1)) return false;
    const Inequality& inequality = violation_.inequalities[members[position]];
    const Range range = range_of(inequality.sum);
    if (!range.is_moderate() || !Range::at(inequality.level).is_moderate()) return false;
    add_to_sum(multiplier, inequality.sum);
    level = -sum_up(-level, product_up(multiplier, -inequality.level));
    greatest_by_ranges = sum_up(greatest_by_ranges, product_up(multiplier, range.high));
    strict = strict || inequality.strict;
  }
  for (const auto& [number, slope] : closure.slopes) relaxed_[activations[number]].given_slope = slope;
  const double greatest = std::min(greatest_by_ranges, greatest_of_sum(equations_.in_order().size()));
  for (const auto& [number, slope] : closure.slopes) relaxed_[activations[number]].given_slope.reset();
  return strict ? greatest <= level : greatest < level;
}

}  // namespace lpcheck::proof
