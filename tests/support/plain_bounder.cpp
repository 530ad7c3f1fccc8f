#include "tests/support/plain_bounder.hpp"

#include <utility>

#include "lib/bounds/intervals.hpp"
#include "lib/bounds/relaxation.hpp"

namespace lpcheck::test {
namespace {

/// a b = b₀ a + a₀ b + (a - a₀)(b - b₀) - a₀ b₀, around the middles. This is the range of the last two terms.
Enclosure product_remainder(Enclosure a, Enclosure b) {
  const Enclosure a0 = Enclosure::at(a.middle());
  const Enclosure b0 = Enclosure::at(b.middle());
  return (a - a0) * (b - b0) - a0 * b0;
}

}  // namespace

PlainBounder::PlainBounder(const Graph& graph, std::span<const ValueId> wanted)
    : elements_(graph, wanted), ranges_(graph.value_count()), taken_(ranges_.size()), coefficients_(ranges_.size()) {
  plan(graph.inputs(), wanted.size());
}

void PlainBounder::plan(std::size_t inputs, std::size_t wanted) {
  using enum Element::Kind;
  std::vector<std::size_t> readers(ranges_.size());
  std::vector<bool> feeds_nonlinear(ranges_.size());
  std::size_t longest_sum = elements().size() + inputs;
  for (const Element& element : elements()) {
    for (const ValueId operand : element.operands) {
      longest_sum = std::max(longest_sum, ++readers[operand]);
      if (element.kind != kAffine) feeds_nonlinear[operand] = true;
    }
  }
  // A sum that is asked about adds a term and a rounded weight for each wanted value.
  sum_error_ = kRounding * static_cast<double>(longest_sum + wanted + 8);

  // Intervals are exact for a sum of inputs, and stay so when it is scaled or shifted.
  std::vector<bool> is_sum_of_inputs(ranges_.size());
  for (const Element& element : elements()) {
    const std::span<const ValueId> operands = element.operands;
    const ValueId last = operands.empty() ? 0 : std::ranges::max(operands);
    const bool is_affine = element.kind == kAffine;
    is_sum_of_inputs[element.id] = is_affine && (last < inputs || (operands.size() == 1 && is_sum_of_inputs[last]));
    const bool may_narrow = is_affine || element.kind == kMin || element.kind == kMax || element.kind == kSelect;
    const bool tighten = may_narrow && feeds_nonlinear[element.id] && !is_sum_of_inputs[element.id];
    steps_.push_back({tighten});
  }
}

Enclosure PlainBounder::tightened(std::span<const Weighted> sum, Enclosure range) {
  if (!range.is_bounded()) return range;
  if (substitute(sum, 1, scratch_)) range.high = std::min(range.high, scratch_.peak(box_));
  if (substitute(sum, -1, scratch_)) range.low = std::max(range.low, -scratch_.peak(box_));
  return range;
}

/// The range of a - b for a comparison: where the ends of the two ranges settle its sign, rounding does not blur that.
/// Two equal infinities differ by 0.
Enclosure PlainBounder::difference(ValueId a, ValueId b) {
  const Enclosure first = ranges_[a];
  const Enclosure second = ranges_[b];
  if (!first.is_defined() || !second.is_defined()) return Enclosure::undefined();
  if (a == b) return Enclosure::at(0);
  Enclosure range = first.is_bounded() && second.is_bounded() ? first - second : Enclosure::whole();
  constexpr double kLeast = std::numeric_limits<double>::denorm_min();
  if (first.low >= second.high) range.low = std::max(range.low, first.low > second.high ? kLeast : 0);
  if (first.high <= second.low) range.high = std::min(range.high, first.high < second.low ? -kLeast : 0);
  if (range.low > 0 || range.high < 0 || first.width() == 0 || second.width() == 0) return range;
  return tightened(std::array{Weighted{a, 1}, Weighted{b, -1}}, range);
}

Enclosure PlainBounder::extreme_of(const Element& element) {
  const ValueId a = element.operands[0];
  const ValueId b = element.operands[1];
  const bool is_max = element.kind == Element::Kind::kMax;
  last_difference_ = difference(a, b);
  std::optional<ValueId>& taken = taken_[element.id] = std::nullopt;
  if (!last_difference_.is_defined()) return Enclosure::undefined();
  if (last_difference_.low >= 0) taken = is_max ? a : b;
  if (last_difference_.high <= 0) taken = is_max ? b : a;
  const Enclosure both = ranges_[a].hull(ranges_[b]);
  const Enclosure common = ranges_[a].within(ranges_[b]);
  const Enclosure range = is_max ? Enclosure{common.low, both.high} : Enclosure{both.low, common.high};
  return taken ? range.within(ranges_[*taken]) : range;
}

/// A branch that is never taken may be anything, even undefined.
Enclosure PlainBounder::selection_of(const Element& element) {
  const Enclosure condition = ranges_[element.operands[0]];
  std::optional<ValueId>& taken = taken_[element.id] = std::nullopt;
  if (condition.low > 0) taken = element.operands[1];
  if (condition.high <= 0) taken = element.operands[2];
  if (taken) return ranges_[*taken];
  const auto is_defined = [&](ValueId operand) { return ranges_[operand].is_defined(); };
  return std::ranges::all_of(element.operands, is_defined)
             ? ranges_[element.operands[1]].hull(ranges_[element.operands[2]])
             : Enclosure::undefined();
}

/// Each score is compared with the one that is likeliest to win. Those that it always beats cannot be the greatest.
Enclosure PlainBounder::position_of_greatest(std::span<const ValueId> scores) {
  if (!std::ranges::all_of(scores, [&](ValueId score) { return ranges_[score].is_defined(); }))
    return Enclosure::undefined();
  const auto promise = [&](ValueId score) { return std::pair(ranges_[score].middle(), ranges_[score].high); };
  auto leader = static_cast<std::size_t>(std::ranges::max_element(scores, {}, promise) - scores.begin());
  std::vector<std::size_t> rivals;
  const auto compare = [&](std::size_t other) {
    const Enclosure lead = difference(scores[leader], scores[other]);
    // The first among equals wins.
    const bool always_wins = leader < other ? lead.low >= 0 : lead.low > 0;
    const bool always_loses = leader < other ? lead.high < 0 : lead.high <= 0;
    if (always_loses) leader = other;
    if (!always_wins && !always_loses) rivals.push_back(other);
  };
  const std::size_t first_leader = leader;
  for (std::size_t other = 0; other < scores.size(); ++other) {
    if (other != first_leader) compare(other);
  }
  if (leader != first_leader) std::ranges::for_each(std::exchange(rivals, {}), compare);
  Enclosure positions = Enclosure::at(static_cast<double>(leader));
  for (const std::size_t rival : rivals) positions = positions.hull(Enclosure::at(static_cast<double>(rival)));
  return positions;
}

Enclosure PlainBounder::interval_of(const Element& element, Step& step) {
  const auto operand = [&](std::size_t i) { return ranges_[element.operands[i]]; };
  switch (element.kind) {
    case Element::Kind::kAffine: {
      const AffineRange sum = affine_range(element, ranges_);
      step.magnitude = sum.magnitude;
      return sum.range;
    }
    case Element::Kind::kActivation: return element.activation->image(operand(0));
    case Element::Kind::kProduct: return product_range(operand(0), operand(1));
    case Element::Kind::kQuotient: return quotient_range(operand(0), operand(1));
    case Element::Kind::kMin:
    case Element::Kind::kMax: return extreme_of(element);
    case Element::Kind::kGreater: {
      const Enclosure excess = difference(element.operands[0], element.operands[1]);
      return excess.is_defined() ? Enclosure{excess.low > 0 ? 1.0 : 0.0, excess.high > 0 ? 1.0 : 0.0} : excess;
    }
    case Element::Kind::kSelect: return selection_of(element);
    case Element::Kind::kArgMax: return position_of_greatest(element.operands);
    case Element::Kind::kConstant: break;
  }
  const Enclosure constant = Enclosure::at(element.constant);
  return constant.is_bounded() || std::isinf(element.constant) ? constant : Enclosure::undefined();
}

void PlainBounder::relax(const Element& element, Step& step) const {
  using enum Element::Kind;
  const Enclosure values = range(element.id);
  step.lower = {{}, values.low};
  step.upper = {{}, values.high};
  step.magnitude = values.magnitude();
  if (!values.is_bounded() || element.operands.empty()) return;
  if (const std::optional<ValueId> taken = taken_[element.id]) {
    step.operands = {*taken, *taken};
    step.lower = step.upper = {{1, 0}, 0};
    step.magnitude = range(*taken).magnitude();
    return;
  }
  step.operands = {element.operands.front(), element.operands.back()};
  const Enclosure a = ranges_[step.operands[0]];
  const Enclosure b = ranges_[step.operands[1]];
  if (!a.is_bounded() || !b.is_bounded()) return;
  const auto between = [&](std::array<double, 2> slopes, Enclosure offsets) {
    step.lower = {slopes, offsets.low};
    step.upper = {slopes, offsets.high};
  };
  switch (element.kind) {
    case kActivation: {
      const auto [lower, upper] = lpcheck::relax(*element.activation, a, values);
      step.lower = {{lower.slope, 0}, lower.offset};
      step.upper = {{upper.slope, 0}, upper.offset};
      break;
    }
    case kProduct: between({b.middle(), a.middle()}, product_remainder(a, b)); break;
    case kQuotient: {
      // The product of a and 1 / b, with the reciprocal replaced by its relaxation. Both its lines have one slope.
      const Activation reciprocal = operator_info(Operator::kReciprocal).activation();
      const Enclosure inverse = reciprocal.image(b);
      const auto [lower, upper] = lpcheck::relax(reciprocal, b, inverse);
      const Enclosure slope = a.middle() * Enclosure::at(lower.slope);
      between({inverse.middle(), slope.middle()}, product_remainder(a, inverse) +
                                                      a.middle() * Enclosure{lower.offset, upper.offset} +
                                                      (slope - Enclosure::at(slope.middle())) * b);
      break;
    }
    case kMin:
    case kMax: {
      // max(a, b) = b + relu(a - b), and min(a, b) = a - relu(a - b).
      static const Activation kRelu = operator_info(Operator::kRelu).activation();
      const auto [lower, upper] = lpcheck::relax(kRelu, last_difference_, kRelu.image(last_difference_));
      const auto for_max = [](Line line) { return LinearBound{{line.slope, 1 - line.slope}, line.offset}; };
      const auto for_min = [](Line line) { return LinearBound{{1 - line.slope, line.slope}, -line.offset}; };
      step.lower = element.kind == kMax ? for_max(lower) : for_min(upper);
      step.upper = element.kind == kMax ? for_max(upper) : for_min(lower);
      break;
    }
    case kConstant:
    case kAffine:
    case kGreater:
    case kSelect:
    case kArgMax: return;
  }
  const auto magnitude = [&](const LinearBound& bound) {
    return std::abs(bound.offset) + std::abs(bound.slopes[0]) * a.magnitude() +
           std::abs(bound.slopes[1]) * b.magnitude();
  };
  step.magnitude = std::max(magnitude(step.lower), magnitude(step.upper));
}

void PlainBounder::bound(const IntervalBox& box) {
  box_ = box;
  for (std::size_t i = 0; i < box.size(); ++i) ranges_[i] = box[i].is_bounded() ? box[i] : Enclosure::undefined();
  for (std::size_t position = 0; position < steps_.size(); ++position) {
    const Element& element = elements()[position];
    Step& step = steps_[position];
    ranges_[element.id] = interval_of(element, step);
    if (element.kind != Element::Kind::kAffine) relax(element, step);
    if (step.tighten) ranges_[element.id] = tightened(std::array{Weighted{element.id}}, ranges_[element.id]);
  }
}

bool PlainBounder::substitute(std::span<const Weighted> sum, double sign, Plane& plane) {
  double offset = 0;
  double scale = 0;
  ValueId last = 0;
  for (const auto [value, weight] : sum) {
    coefficients_[value] += sign * weight;
    scale += std::abs(weight) * range(value).magnitude();
    last = std::max(last, value);
  }
  const std::span<const Element> all = elements();
  for (auto position = static_cast<std::size_t>(std::ranges::upper_bound(all, last, {}, &Element::id) - all.begin());
       position-- > 0;) {
    const Element& element = all[position];
    const double coefficient = std::exchange(coefficients_[element.id], 0);
    if (coefficient == 0) continue;
    const Step& step = steps_[position];
    scale += std::abs(coefficient) * step.magnitude;
    if (element.kind == Element::Kind::kAffine) {
      offset += coefficient * element.constant;
      for (std::size_t i = 0; i < element.operands.size(); ++i)
        coefficients_[element.operands[i]] += coefficient * element.weights[i];
      continue;
    }
    const LinearBound& bound = coefficient > 0 ? step.upper : step.lower;
    offset += coefficient * bound.offset;
    if (bound.slopes[0] != 0) coefficients_[step.operands[0]] += coefficient * bound.slopes[0];
    if (bound.slopes[1] != 0) coefficients_[step.operands[1]] += coefficient * bound.slopes[1];
  }
  plane.slopes.resize(box_.size());
  for (std::size_t i = 0; i < box_.size(); ++i) plane.slopes[i] = std::exchange(coefficients_[i], 0);
  plane.offset = round_up(offset + scale * sum_error_);
  // A value that may be infinite or undefined makes the scale so too.
  return scale <= kLargestValue &&
         std::ranges::all_of(plane.slopes, [](double slope) { return std::abs(slope) <= kLargestValue; });
}

std::optional<Plane> PlainBounder::linear_upper_bound(std::span<const Weighted> sum, double sign) {
  Plane plane;
  if (!substitute(sum, sign, plane)) return std::nullopt;
  return plane;
}

}  // namespace lpcheck::test
