#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

/// Interval arithmetic that rounds outwards. It widens each result instead of switching the processor's rounding mode,
/// which compilers do not respect and other threads would not share.
namespace lpcheck {

/// Twice the relative error of one rounding. The spare half pays for rounding in the error bounds themselves.
inline constexpr double kRounding = 0x1p-52;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// A computed value beyond this counts as undefined, so no bound has to reason about overflow.
inline constexpr double kLargestValue = 1e100;
/// More than underflow can lose in any sum here: 2^-1075 a product, times kLargestValue, for 2^30 products.
inline constexpr double kUnderflow = 0x1p-700;

inline double round_up(double x) { return x + (std::abs(x) * kRounding + kUnderflow); }
inline double round_down(double x) { return x - (std::abs(x) * kRounding + kUnderflow); }

/// The reals from `low` to `high`, among which a true value is known to lie.
struct Enclosure {
  double low = 0;
  double high = 0;

  static Enclosure at(double x) { return {x, x}; }
  static Enclosure whole() { return {-kInfinity, kInfinity}; }
  /// For a value that may be no number, as the logarithm of -1 is.
  static Enclosure undefined() { return at(std::numeric_limits<double>::quiet_NaN()); }

  [[nodiscard]] double width() const { return high - low; }
  [[nodiscard]] double middle() const { return low / 2 + high / 2; }
  [[nodiscard]] double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  [[nodiscard]] bool is_defined() const { return low <= high; }
  /// False if it is undefined, too.
  [[nodiscard]] bool is_bounded() const { return std::abs(low) <= kLargestValue && std::abs(high) <= kLargestValue; }
  [[nodiscard]] Enclosure hull(Enclosure other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  [[nodiscard]] Enclosure within(Enclosure other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  [[nodiscard]] Enclosure widened(double by) const { return {round_down(low - by), round_up(high + by)}; }
};

inline Enclosure operator-(Enclosure a) { return {-a.high, -a.low}; }
inline Enclosure operator+(Enclosure a, Enclosure b) { return {round_down(a.low + b.low), round_up(a.high + b.high)}; }
inline Enclosure operator-(Enclosure a, Enclosure b) { return a + -b; }
inline Enclosure operator*(Enclosure a, Enclosure b) {
  const auto [least, most] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {round_down(least), round_up(most)};
}
inline Enclosure operator*(double a, Enclosure b) { return Enclosure::at(a) * b; }
inline Enclosure operator-(double a, Enclosure b) { return Enclosure::at(a) - b; }

}  // namespace lpcheck
