#include "lib/bounds/value_bounds.hpp"

namespace lpcheck {
namespace {

/// a b = b₀ a + a₀ b + (a - a₀)(b - b₀) - a₀ b₀, around the middles. This is the range of the last two terms.
Enclosure product_remainder(Enclosure a, Enclosure b) {
  const Enclosure a0 = Enclosure::at(a.middle());
  const Enclosure b0 = Enclosure::at(b.middle());
  return (a - a0) * (b - b0) - a0 * b0;
}

LinearBound change_from(const LinearBound& from, const LinearBound& to) {
  return {{to.slopes[0] - from.slopes[0], to.slopes[1] - from.slopes[1]}, to.offset - from.offset};
}

bool is_zero(const LinearBound& bound) { return bound.slopes[0] == 0 && bound.slopes[1] == 0 && bound.offset == 0; }

void set_alternatives(const LinearBound& lower, const LinearBound& upper, ValueBounds& bounds) {
  bounds.lower_adjustment = change_from(bounds.lower, lower);
  bounds.upper_adjustment = change_from(bounds.upper, upper);
  bounds.adjustable = !is_zero(bounds.lower_adjustment) || !is_zero(bounds.upper_adjustment);
}

void set_magnitude(Enclosure a, Enclosure b, ValueBounds& bounds) {
  const auto size = [&](const LinearBound& bound) {
    return std::abs(bound.offset) + std::abs(bound.slopes[0]) * a.magnitude() +
           std::abs(bound.slopes[1]) * b.magnitude();
  };
  bounds.magnitude = size(bounds.lower) + size(bounds.upper) +
                     (bounds.adjustable ? size(bounds.lower_adjustment) + size(bounds.upper_adjustment) : 0);
}

/// max(a, b) = b + relu(a - b), and min(a, b) = a - relu(a - b).
void bound_extreme(bool is_max, Enclosure difference, ValueBounds& bounds) {
  static const Activation kRelu = operator_info(Operator::kRelu).activation();
  const Envelope relu = envelope_of(kRelu, difference);
  const auto for_max = [](Line line) { return LinearBound{{line.slope, 1 - line.slope}, line.offset}; };
  const auto for_min = [](Line line) { return LinearBound{{1 - line.slope, line.slope}, -line.offset}; };
  const auto lower = [&](const Relaxation& lines) { return is_max ? for_max(lines.lower) : for_min(lines.upper); };
  const auto upper = [&](const Relaxation& lines) { return is_max ? for_max(lines.upper) : for_min(lines.lower); };
  bounds.lower = lower(relu.closest);
  bounds.upper = upper(relu.closest);
  set_alternatives(lower(relu.alternative), upper(relu.alternative), bounds);
}

}  // namespace

void bound_by_envelope(const Envelope& envelope, ValueId operand, Enclosure operand_range, ValueBounds& bounds) {
  bound_by_range(envelope.values, bounds);
  if (!envelope.values.is_bounded()) return;
  const auto of_operand = [](Line line) { return LinearBound{{line.slope, 0}, line.offset}; };
  bounds.lower = of_operand(envelope.closest.lower);
  bounds.upper = of_operand(envelope.closest.upper);
  set_alternatives(of_operand(envelope.alternative.lower), of_operand(envelope.alternative.upper), bounds);
  bounds.operands[0] = operand;
  bounds.operand_count = bounds.adjustable || bounds.lower.slopes[0] != 0 || bounds.upper.slopes[0] != 0 ? 1 : 0;
  set_magnitude(operand_range, {}, bounds);
}

void bound_by_operands(const Element& element, std::span<const Enclosure> ranges, Enclosure difference,
                       ValueBounds& bounds) {
  using enum Element::Kind;
  bound_by_range(ranges[element.id], bounds);
  if (!ranges[element.id].is_bounded() || element.operands.empty()) return;
  const Enclosure a = ranges[element.operands.front()];
  const Enclosure b = ranges[element.operands.back()];
  if (!a.is_bounded() || !b.is_bounded()) return;
  const auto between = [&](std::array<double, 2> slopes, Enclosure offsets) {
    bounds.lower = {slopes, offsets.low};
    bounds.upper = {slopes, offsets.high};
  };
  switch (element.kind) {
    case kAffine:
      between({element.weights.front(), element.weights.size() > 1 ? element.weights.back() : 0},
              Enclosure::at(element.constant));
      break;
    case kProduct: between({b.middle(), a.middle()}, product_remainder(a, b)); break;
    case kQuotient: {
      // The product of a and 1 / b, with the reciprocal replaced by its relaxation. Both its lines have one slope.
      const Activation reciprocal = operator_info(Operator::kReciprocal).activation();
      const Enclosure inverse = reciprocal.image(b);
      const auto [lower, upper] = relax(reciprocal, b, inverse);
      const Enclosure slope = a.middle() * Enclosure::at(lower.slope);
      between({inverse.middle(), slope.middle()}, product_remainder(a, inverse) +
                                                      a.middle() * Enclosure{lower.offset, upper.offset} +
                                                      (slope - Enclosure::at(slope.middle())) * b);
      break;
    }
    case kMin:
    case kMax:
      if (!difference.is_bounded()) return;
      bound_extreme(element.kind == kMax, difference, bounds);
      break;
    case kConstant:
    case kActivation:
    case kGreater:
    case kSelect:
    case kArgMax: return;
  }
  bounds.operands = {element.operands.front(), element.operands.back()};
  bounds.operand_count = static_cast<std::uint8_t>(element.operands.size());
  set_magnitude(a, b, bounds);
}

}  // namespace lpcheck
