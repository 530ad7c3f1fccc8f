// The backward passes of the bounder: linear bounds in terms of the inputs, and the choice of a side to split.
//
// Substitution runs in plain floating point, and pays for its rounding once, at the end. Whatever doubles it arrives at
// as coefficients are taken as exact. Each differs from the real sum that it stands for by at most n roundings of that
// sum's terms, and each term, times the largest size of the value that it multiplies, is counted in `scale`. So the
// plane is off by at most n × rounding × scale, and is raised by that much. The n has room for a weight that is itself
// rounded, such as the reciprocal of a divisor.
#include <utility>

#include "lib/bounds/bounder.hpp"

namespace lpcheck {
namespace {

void add_scaled_weights(const Element& element, bool consecutive, double coefficient,
                        std::vector<double>& coefficients) {
  const std::size_t count = element.operands.size();
  const double* weights = element.weights.data();
  if (consecutive) {
    double* target = &coefficients[element.operands.front()];
    for (std::size_t i = 0; i < count; ++i) target[i] += coefficient * weights[i];
  } else {
    for (std::size_t i = 0; i < count; ++i) coefficients[element.operands[i]] += coefficient * weights[i];
  }
}

}  // namespace

bool Bounder::substitute(std::span<const Weighted> sum, double sign, Plane& plane) {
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
      add_scaled_weights(element, step.consecutive, coefficient, coefficients_);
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

std::optional<Plane> Bounder::linear_upper_bound(std::span<const Weighted> sum, double sign) {
  Plane plane;
  if (!linear_ || !substitute(sum, sign, plane)) return std::nullopt;
  return plane;
}

void Bounder::set_whole(const IntervalBox& whole) {
  bound_roughly(whole);
  whole_widths_.clear();
  for (const Enclosure range : ranges_) whole_widths_.push_back(range.is_bounded() ? range.width() : 1);
}

/// About how much an element that is not affine narrows when one operand does. It is only a heuristic.
double Bounder::sensitivity(const Element& element, std::size_t operand, double operand_widths) const {
  const Enclosure values = ranges_[element.id];
  const Enclosure own = ranges_[element.operands[operand]];
  if (const std::optional<ValueId> taken = taken_[element.id]) return *taken == element.operands[operand] ? 1 : 0;
  if (values.width() == 0) return 0;
  // Where something is infinite or undefined, any operand may be the cause.
  if (!values.is_bounded() || !std::isfinite(operand_widths)) return 1;
  const Enclosure last = ranges_[element.operands.back()];
  switch (element.kind) {
    case Element::Kind::kProduct: return ranges_[element.operands[1 - operand]].magnitude();
    case Element::Kind::kQuotient:
      return (operand == 0 ? 1 : values.magnitude()) / std::min(std::abs(last.low), std::abs(last.high));
    case Element::Kind::kSelect: return operand == 0 ? values.width() / own.width() : 1;
    case Element::Kind::kActivation:
    case Element::Kind::kGreater:
    case Element::Kind::kArgMax: return operand_widths > 0 ? values.width() / operand_widths : 0;
    case Element::Kind::kMin:
    case Element::Kind::kMax:
    case Element::Kind::kAffine:
    case Element::Kind::kConstant: break;
  }
  return 1;
}

std::optional<std::size_t> Bounder::side_to_split(std::span<const ValueId> open) {
  // A value counts for less as it narrows, or a state on a threshold would have its side halved for ever.
  for (const ValueId id : open)
    coefficients_[id] +=
        ranges_[id].is_bounded() ? 1 / std::sqrt(ranges_[id].width() * whole_widths_.at(id) + kUnderflow) : 1;
  for (std::size_t position = steps_.size(); position-- > 0;) {
    const Element& element = elements()[position];
    const double influence = std::exchange(coefficients_[element.id], 0);
    if (influence == 0) continue;
    if (element.kind == Element::Kind::kAffine) {
      for (std::size_t i = 0; i < element.operands.size(); ++i)
        coefficients_[element.operands[i]] += influence * std::abs(element.weights[i]);
      continue;
    }
    double widths = 0;
    for (const ValueId operand : element.operands) widths += range(operand).width();
    for (std::size_t i = 0; i < element.operands.size(); ++i)
      coefficients_[element.operands[i]] += influence * sensitivity(element, i, widths);
  }
  std::optional<std::size_t> best;
  double best_score = 0;
  for (std::size_t i = 0; i < box_.size(); ++i) {
    const double score = std::exchange(coefficients_[i], 0) * box_[i].width();
    // A side much narrower than this is lost in the rounding of any sum that it enters.
    const bool divisible = box_[i].width() > 64 * kRounding * box_[i].magnitude() + 1e-40;
    if (divisible && score > best_score) {
      best = i;
      best_score = score;
    }
  }
  return best;
}

}  // namespace lpcheck
