#include "lib/difference/affine_form.hpp"

#include <Eigen/Core>
#include <utility>

#include "lib/bounds/plane.hpp"
#include "lib/bounds/relaxation.hpp"

namespace lpcheck {

void AffineForm::assign(Enclosure range) {
  centre = error = magnitude = 0;
  coefficients.clear();
  add(range);
}

void AffineForm::add(const AffineForm& other, double weight) {
  // Even nothing times an undefined value is undefined.
  magnitude += std::abs(weight) * other.magnitude;
  if (!(other.magnitude <= kLargestValue)) magnitude = kInfinity;
  if (weight == 0) return;
  centre += weight * other.centre;
  error += std::abs(weight) * other.error;
  const std::size_t count = other.coefficients.size();
  if (coefficients.size() < count) coefficients.resize(count);
  double* target = coefficients.data();
  const double* source = other.coefficients.data();
  for (std::size_t i = 0; i < count; ++i) target[i] += weight * source[i];
}

void AffineForm::add(Enclosure offset) {
  if (!offset.is_bounded()) {
    magnitude = kInfinity;
    return;
  }
  centre += offset.middle();
  error += radius_of(offset);
  magnitude += offset.magnitude();
}

void AffineForm::settle(std::size_t additions) {
  if (!(magnitude <= kLargestValue)) {
    magnitude = kInfinity;
    return;
  }
  // Each part is a sum of that many products, and the sizes of all those products add up to the magnitude.
  error = round_up(error + magnitude * kRounding * static_cast<double>(additions + 4));
  reach = radius();
  magnitude = round_up(std::abs(centre) + reach);
}

void AffineForm::name_error(std::size_t symbol) {
  coefficients.resize(symbol + 1);
  coefficients[symbol] = std::exchange(error, 0);
}

double AffineForm::radius(std::size_t first_symbol) const {
  const std::span<const double> rest = std::span(coefficients).subspan(std::min(first_symbol, coefficients.size()));
  const double sum = error + Eigen::Map<const Eigen::ArrayXd>(rest.data(), std::ssize(rest)).abs().sum();
  return round_up(sum * (1 + kRounding * static_cast<double>(coefficients.size() + 1)));
}

Enclosure AffineForm::range() const {
  return magnitude <= kLargestValue ? Enclosure::at(centre).widened(reach) : Enclosure::undefined();
}

double AffineForm::share_above(double level, std::size_t sides) const {
  if (!(magnitude <= kLargestValue)) return 0;
  Plane negated{std::vector<double>(sides), round_up(radius(sides) - centre)};
  for (std::size_t i = 0; i < sides; ++i) negated.slopes[i] = -coefficient(i);
  return negated.share_below(IntervalBox(sides, {-1, 1}), -level);
}

AffineForm difference_of(const AffineForm& a, const AffineForm& b) {
  AffineForm difference;
  difference.add(a, 1);
  difference.add(b, -1);
  difference.settle(2);
  return difference;
}

}  // namespace lpcheck
