#include "lib/bounds/intervals.hpp"

#include <array>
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

AffineRange real_range(const Element& element, std::span<const Enclosure> ranges) {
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

/// A sum at the corner of its operands' ranges at which it is greatest or least.
struct SumAtCorner {
  /// Of all its terms together.
  double size = 0;
  /// If it has at most two terms, and nothing in it rounds as doubles.
  std::optional<double> exact;
  /// Whether nothing rounds in the element's own type either.
  bool is_exact_in_type = false;

  SumAtCorner(const Element& element, std::span<const Enclosure> ranges, bool greatest) {
    std::array<double, 2> terms{element.constant};
    std::size_t count = element.constant == 0 ? 0 : 1;
    bool is_exact = true;
    size = std::abs(element.constant);
    for (std::size_t i = 0; i < element.operands.size(); ++i) {
      const double weight = element.weights[i];
      const Enclosure operand = ranges[element.operands[i]];
      const double x = (weight > 0) == greatest ? operand.high : operand.low;
      if (weight == 0 || x == 0) continue;
      const double term = element.divisor == 1 ? weight * x : x / element.divisor;
      size += std::abs(term) + kUnderflow;
      is_exact =
          is_exact && count < terms.size() &&
          (element.divisor == 1 ? is_exact_product(weight, x, term) : is_exact_product(term, element.divisor, x));
      if (is_exact) terms[count++] = term;
    }
    const double sum = terms[0] + terms[1];
    if (!is_exact || sum - terms[0] != terms[1] || sum - terms[1] != terms[0]) return;
    exact = sum;
    const FloatFormat& type = element.rounding.format();
    is_exact_in_type = element.rounding.is_monotone && type.holds(terms[0]) && type.holds(terms[1]) && type.holds(sum);
  }
};

/// At least the size of anything that a runtime computes on the way to a sum, whose terms have this size together.
double reach_of_sum(const Element& element, double size) {
  const Rounding& rounding = element.rounding;
  const auto is_unit = [](double weight) { return std::abs(weight) == 1; };
  if (element.operands.size() <= 2 && rounding.is_monotone && std::ranges::all_of(element.weights, is_unit))
    return size;
  // Adding a term moves a sum by at most twice that term. So a mask of the type's least number stays finite.
  const double others = size - std::abs(element.constant);
  return std::min(size + rounding.error(size), std::abs(element.constant) + 2 * (others + rounding.error(others)));
}

}  // namespace

AffineRange affine_range(const Element& element, std::span<const Enclosure> ranges, Arithmetic arithmetic) {
  AffineRange sum = real_range(element, ranges);
  const Rounding& rounding = element.rounding;
  const bool rounds = arithmetic == Arithmetic::kRuntime && rounding.rounds();
  if (!sum.range.is_defined() || (!rounds && element.operands.size() > 2)) return sum;
  const SumAtCorner least(element, ranges, false);
  const SumAtCorner greatest(element, ranges, true);
  const Enclosure exact{least.exact.value_or(sum.range.low), greatest.exact.value_or(sum.range.high)};
  sum.range = exact;
  if (!rounds) return sum;

  const FloatFormat& type = rounding.format();
  for (const double size : {sum.magnitude, least.size, greatest.size}) {
    if (std::isfinite(size) && type.overflows_at(reach_of_sum(element, size)))
      return {Enclosure::undefined(), kInfinity};
  }
  // While each term's error is less than the term, the sum is at its extremes where its terms are.
  const auto moved = [&](double end, const SumAtCorner& corner, double sign) {
    if (std::isinf(end) || corner.is_exact_in_type) return end;
    const double error = rounding.error(rounding.relative * type.unit < 1 ? corner.size : sum.magnitude);
    return error == 0 ? end : sign * std::max(sign * end, std::min(round_up(sign * end + error), type.greatest));
  };
  sum.range = {moved(exact.low, least, -1), moved(exact.high, greatest, 1)};
  if (sum.range.width() > 0) sum.error = rounding.error(sum.magnitude);
  return sum;
}

RoundedRange rounded_range(const Rounding& rounding, Enclosure exact, Enclosure operand) {
  if (!rounding.rounds()) return {exact};
  const double operand_size = rounding.of_operand == 0 ? 0 : operand.magnitude();
  Enclosure range{round_down(exact.low - rounding.error(std::abs(exact.low) + kUnderflow, operand_size)),
                  round_up(exact.high + rounding.error(std::abs(exact.high) + kUnderflow, operand_size))};
  if (!range.is_bounded() || rounding.format().overflows_at(range.magnitude())) return {Enclosure::undefined()};
  const bool keeps_sign = rounding.absolute == 0 && rounding.of_operand == 0;
  if (exact.low >= 0 && (keeps_sign || rounding.is_never_negative)) range.low = std::max(range.low, 0.0);
  if (exact.high <= 0 && keeps_sign) range.high = std::min(range.high, 0.0);
  return {range, rounding.error(exact.magnitude(), operand_size)};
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
