#include "lib/bounds/intervals.hpp"

#include <optional>

namespace lpcheck {
namespace {

bool is_exact_product(double a, double b, double product) {
  return std::abs(product) > kUnderflow && std::fma(a, b, -product) == 0;
}

/// The quotient, if both are single numbers and it does not round.
std::optional<double> exact_quotient(Enclosure a, Enclosure b) {
  const double quotient = a.low / b.low;
  const bool exact = a.width() == 0 && b.width() == 0 && (a.low == 0 || is_exact_product(quotient, b.low, a.low));
  return exact ? std::optional(quotient) : std::nullopt;
}

/// The sum, if its operands are single numbers and nothing in it rounds. That is the only way to confirm a witness that
/// lies exactly on a threshold.
std::optional<double> exact_sum(const Element& element, std::span<const Enclosure> ranges) {
  if (element.divisor != 1) return exact_quotient(ranges[element.operands[0]], Enclosure::at(element.divisor));
  double sum = element.constant;
  for (std::size_t i = 0; i < element.operands.size(); ++i) {
    const double weight = element.weights[i];
    const Enclosure operand = ranges[element.operands[i]];
    if (weight == 0 || operand.magnitude() == 0) continue;
    if (operand.low != operand.high) return std::nullopt;
    const double term = weight * operand.low;
    const double next = sum + term;
    // Taking the larger operand from a rounded sum is itself exact, and so shows any rounding.
    if (!is_exact_product(weight, operand.low, term) || next - sum != term || next - term != sum) return std::nullopt;
    sum = next;
  }
  return sum;
}

/// For a sum in which something may be infinite. It is undefined if that may be multiplied by zero or meet its
/// opposite.
Enclosure sum_with_infinities(const Element& element, std::span<const Enclosure> ranges) {
  const auto down = [](double x) { return std::isinf(x) ? x : round_down(round_down(x)); };
  const auto up = [](double x) { return std::isinf(x) ? x : round_up(round_up(x)); };
  const auto is_in_reach = [](double x) { return std::isinf(x) || std::abs(x) <= kLargestValue; };
  Enclosure sum = Enclosure::at(element.constant);
  for (std::size_t i = 0; i < element.operands.size(); ++i) {
    const double weight = element.weights[i];
    const Enclosure operand = ranges[element.operands[i]];
    const Enclosure term = weight > 0 ? Enclosure{down(weight * operand.low), up(weight * operand.high)}
                                      : Enclosure{down(weight * operand.high), up(weight * operand.low)};
    const bool may_cancel = std::isnan(sum.low + term.high) || std::isnan(sum.high + term.low);
    if (may_cancel || !Enclosure::at(weight).is_bounded()) return Enclosure::undefined();
    sum = {down(sum.low + term.low), up(sum.high + term.high)};
  }
  return is_in_reach(sum.low) && is_in_reach(sum.high) ? sum : Enclosure::undefined();
}

}  // namespace

AffineRange affine_range(const Element& element, std::span<const Enclosure> ranges) {
  Enclosure sum = Enclosure::at(element.constant);
  double magnitude = std::abs(element.constant);
  for (std::size_t i = 0; i < element.operands.size(); ++i) {
    const Enclosure operand = ranges[element.operands[i]];
    const double first = element.weights[i] * operand.low;
    const double second = element.weights[i] * operand.high;
    sum.low += std::min(first, second);
    sum.high += std::max(first, second);
    magnitude += std::abs(element.weights[i]) * operand.magnitude();
  }
  if (!std::isfinite(magnitude)) return {sum_with_infinities(element, ranges), kInfinity};
  const bool is_plus_or_minus_operand = element.operands.size() == 1 && std::abs(element.weights[0]) == 1 &&
                                        std::abs(element.divisor) == 1 && element.constant == 0;
  if (is_plus_or_minus_operand) return {sum, magnitude};
  const std::optional<double> exact = sum.width() == 0 ? exact_sum(element, ranges) : std::nullopt;
  const Enclosure range = exact ? Enclosure::at(*exact)
                                : sum.widened(magnitude * kRounding * static_cast<double>(element.operands.size() + 2));
  return {range.is_bounded() ? range : Enclosure::undefined(), magnitude};
}

Enclosure product_range(Enclosure a, Enclosure b) {
  const Enclosure product = a * b;
  return a.is_bounded() && b.is_bounded() && product.is_bounded() ? product : Enclosure::undefined();
}

Enclosure quotient_range(Enclosure a, Enclosure b) {
  const Enclosure range = product_range(a, operator_info(Operator::kReciprocal).activation().image(b));
  const std::optional<double> exact = range.is_bounded() ? exact_quotient(a, b) : std::nullopt;
  return exact ? Enclosure::at(*exact) : range;
}

}  // namespace lpcheck
