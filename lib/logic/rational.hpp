#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace lpcheck {

/// An exact, immutable rational number. Copies are cheap, and most comparisons cost one of doubles.
class Rational {
 public:
  Rational();
  Rational(int value);  // NOLINT(google-explicit-constructor): integers are rationals
  /// Deleted so that `bound <= 0.75` cannot round through an integer. Use of_decimal() or of_binary().
  Rational(double) = delete;

  /// Reads `[-+]digits[.digits][e[-+]digits]` or `p/q`. Nothing for other text; throws past the limits on size.
  static std::optional<Rational> parse(std::string_view text);
  static Rational of_count(std::uint64_t count);
  /// The shortest decimal that reads back as `value`: what a number in a trace stands for. It must be finite.
  static Rational of_decimal(double value);
  /// The exact binary value of a finite double.
  static Rational of_binary(double value);
  static Rational power_of_ten(int exponent);

  /// The nearest double; infinite beyond the doubles' range.
  [[nodiscard]] double to_double() const { return nearest_; }
  /// A decimal where one is exact, otherwise `p/q`. parse() reads it back.
  [[nodiscard]] std::string to_string() const;
  /// `p/q` in lowest terms, digits only: the form that solvers read correctly.
  [[nodiscard]] std::string to_fraction() const;
  /// Whether to_string() stays within the limits that parse() sets.
  [[nodiscard]] bool within_limits() const;

  [[nodiscard]] int sign() const;
  [[nodiscard]] Rational abs() const { return sign() < 0 ? -*this : *this; }
  [[nodiscard]] Rational floor() const;
  /// To `places` decimal places (negative for tens, hundreds, ...), halves away from zero.
  [[nodiscard]] Rational rounded(int places) const;
  /// The e with 10^e <= |value| < 10^(e+1); 0 for zero.
  [[nodiscard]] int decimal_exponent() const;

  Rational operator-() const;
  friend Rational operator+(const Rational& a, const Rational& b);
  friend Rational operator-(const Rational& a, const Rational& b);
  friend Rational operator*(const Rational& a, const Rational& b);
  friend Rational operator/(const Rational& a, const Rational& b);

  friend std::strong_ordering operator<=>(const Rational& a, const Rational& b) {
    // Rounding keeps order, so different nearest doubles settle it.
    if (a.nearest_ < b.nearest_) return std::strong_ordering::less;
    if (a.nearest_ > b.nearest_) return std::strong_ordering::greater;
    return a.compare_exactly(b);
  }
  friend bool operator==(const Rational& a, const Rational& b) { return std::is_eq(a <=> b); }

 private:
  struct Exact;
  explicit Rational(Exact exact);
  [[nodiscard]] std::strong_ordering compare_exactly(const Rational& other) const;

  std::shared_ptr<const Exact> exact_;
  double nearest_ = 0;
};

}  // namespace lpcheck
