#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/logic/rational.hpp"

/// The checker's own interval arithmetic. It recovers each operation's rounding error exactly, so a result that needs
/// no rounding stays exact, and a bound that a clamp just meets can be confirmed.
namespace lpcheck::proof {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

inline double sum_up(double a, double b) {
  // Knuth's two-sum.
  const double sum = a + b;
  const double part_of_b = sum - a;
  const double error = (a - (sum - part_of_b)) + (b - part_of_b);
  return error > 0 ? std::nextafter(sum, kUnbounded) : sum;
}

inline double product_up(double a, double b) {
  if (a == 0 || b == 0) return 0;
  const double product = a * b;
  // The error of a smaller product may itself underflow.
  constexpr double kLeastWithExactError = 0x1p-960;
  const bool may_be_low = std::abs(product) < kLeastWithExactError || std::fma(a, b, -product) > 0;
  return may_be_low ? std::nextafter(product, kUnbounded) : product;
}

struct Range {
  double low = 0;
  double high = 0;

  static Range at(double x) { return {x, x}; }
  /// The narrowest doubles around a number.
  static Range around(const Rational& exact) {
    const double nearest = exact.to_double();
    if (!std::isfinite(nearest)) return {-kUnbounded, kUnbounded};
    const std::strong_ordering order = Rational::of_binary(nearest) <=> exact;
    return {std::is_gt(order) ? std::nextafter(nearest, -kUnbounded) : nearest,
            std::is_lt(order) ? std::nextafter(nearest, kUnbounded) : nearest};
  }

  [[nodiscard]] double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  /// Numbers this small can be multiplied and summed without overflow. The checker gives up on any others.
  [[nodiscard]] bool is_moderate() const { return std::abs(low) <= 1e100 && std::abs(high) <= 1e100; }
};

inline Range operator-(Range a) { return {-a.high, -a.low}; }
inline Range operator+(Range a, Range b) { return {-sum_up(-a.low, -b.low), sum_up(a.high, b.high)}; }
inline Range operator*(double factor, Range a) {
  if (factor < 0) a = -a;
  return {-product_up(std::abs(factor), -a.low), product_up(std::abs(factor), a.high)};
}

}  // namespace lpcheck::proof
