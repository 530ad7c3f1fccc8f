// The nonlinear operations. Each replaces its function, over the operand's range, by a band around a line.
#include "lib/bounds/relaxation.hpp"
#include "lib/network/operators.hpp"
#include "lib/reach/sets/affine.hpp"

namespace lpcheck::reach {
namespace {

/// The narrowest band along the secant. tanh x - s x turns only where tanh² x = 1 - s. Each of the few operations here
/// errs by some units of 2^-53 on a value of at most 1, or on s x.
ParallelBounds tanh_band(Enclosure x) {
  const auto value = [](double at) { return 1 - 2 / (std::exp(2 * at) + 1); };
  const Enclosure ends{value(x.low), value(x.high)};
  const double secant = x.width() > 1e-6 ? ends.width() / x.width() : 1 - ends.low * ends.high;
  const double slope = std::clamp(secant, 1e-30, 1.0);
  Enclosure offsets = Enclosure::at(ends.low - slope * x.low).hull(Enclosure::at(ends.high - slope * x.high));
  const double height = std::sqrt(1 - slope);
  const double turn = std::log((1 + height) * (1 + height) / slope) / 2;
  const double peak = height - slope * turn;
  if (x.low <= turn && turn <= x.high) offsets.high = std::max(offsets.high, peak);
  if (x.low <= -turn && -turn <= x.high) offsets.low = std::min(offsets.low, -peak);
  constexpr double kSlack = 0x1p-46;
  return {slope, offsets.widened(kSlack * (1 + slope * x.magnitude())), ends.widened(kSlack).within({-1, 1})};
}

/// The logistic function is (1 + tanh(x / 2)) / 2.
ParallelBounds sigmoid_band(Enclosure x) {
  const ParallelBounds half = tanh_band(0.5 * x);
  const auto lifted = [](Enclosure y) { return 0.5 * (y + Enclosure::at(1)); };
  return {half.slope / 4, lifted(half.offsets), lifted(half.values).within({0, 1})};
}

ParallelBounds band_of(const Activation& function, Enclosure x) {
  static const SmoothFunction* const kTanh = &*operator_info(Operator::kTanh).smooth;
  static const SmoothFunction* const kSigmoid = &*operator_info(Operator::kSigmoid).smooth;
  if (function.smooth() == kTanh) return tanh_band(x);
  if (function.smooth() == kSigmoid) return sigmoid_band(x);
  return parallel_bounds(function, x, function.image(x));
}

}  // namespace

void AffineArithmetic::charge(const Form& operand, double error) {
  if (!(operand.spread > 1e-100 && error < kLargestValue)) return;
  const double share = error / operand.radius();
  for (std::size_t symbol = 0; symbol < blame_.size(); ++symbol)
    blame_[symbol] += share * std::abs(coefficient(operand, symbol));
}

Form AffineArithmetic::apply(const Activation& function, const Form& x) {
  if (!x.is_defined()) return x;
  const bool is_linear = function.pieces_over(x.range).size() == 1;
  const ParallelBounds band = band_of(function, is_linear ? x.range : tightened(x).range);
  work_ += is_linear ? 30 : 90;
  if (band.slope == 0) return constant(band.values);
  if (!is_linear) charge(x, band.offsets.width());
  return along(band.slope, x, band.offsets, band.values);
}

Form AffineArithmetic::product(const Form& x, const Form& y) {
  if (x.length == 0) return scaled(x.range, y);
  if (y.length == 0) return scaled(y.range, x);
  const Enclosure first = tightened(x).range;
  const Enclosure second = tightened(y).range;
  const double remainder = round_up(radius_of(first) * radius_of(second));
  charge(x, remainder);
  charge(y, remainder);
  return combined(second.middle(), x, first.middle(), y, product_offsets(first, second),
                  range_of_product(first, second));
}

Form AffineArithmetic::maximum(const Form& x, const Form& y) {
  const Form excess = tightened(difference(x, y));
  if (!excess.is_defined()) return excess;
  const Enclosure values = range_of_maximum(x.range, y.range);
  if (excess.range.low >= 0) return finished(x, values);
  if (excess.range.high <= 0) return finished(y, values);
  // Subtracting twice makes the shares add up to exactly 1.
  const double share_of_y = 1 - excess.range.high / excess.range.width();
  const double share_of_x = 1 - share_of_y;
  const double gap = round_up(std::max(-share_of_x * excess.range.low, share_of_y * excess.range.high));
  charge(excess, gap);
  return combined(share_of_x, x, share_of_y, y, {0, gap}, values);
}

Form AffineArithmetic::wrapped(const Form& angle) {
  if (!angle.is_defined()) return angle;
  const std::optional<Enclosure> shift = wrapping_shift(angle.range);
  return shift ? shifted(angle, *shift) : constant(kWrappedAngles);
}

}  // namespace lpcheck::reach
