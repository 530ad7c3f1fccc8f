#include "lib/logic/rational.hpp"

#include <algorithm>
#include <array>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"

namespace lpcheck {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

Integer ten_to(long exponent) { return pow(Integer(10), static_cast<unsigned>(exponent)); }

bool all_digits(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

Integer read_digits(std::string_view digits) {
  if (digits.size() > limits::kDigits) refuse("a number has more than {} digits", limits::kDigits);
  // Boost reads a leading zero as octal.
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits.empty() ? Integer(0) : Integer(std::string(digits));
}

/// Removes a leading sign and tells whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<int> read_exponent(std::string_view text) {
  const bool negative = take_sign(text);
  if (text.empty() || !all_digits(text)) return std::nullopt;
  int exponent = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), exponent);
  if (read.ec != std::errc() || exponent > limits::kExponent) {
    refuse("a number's exponent is beyond ±{}", limits::kExponent);
  }
  return negative ? -exponent : exponent;
}

/// Correctly rounded, ties to even. Comparisons and compiled thresholds rely on that.
double nearest_double(const Integer& numerator, const Integer& denominator) {
  constexpr long kMantissaBits = 53;
  constexpr long kLeastExponent = -1074;
  if (numerator == 0) return 0;
  const Integer magnitude = abs(numerator);
  const long top = static_cast<long>(msb(magnitude)) - static_cast<long>(msb(denominator));
  for (long unit = std::max(top - kMantissaBits, kLeastExponent);; ++unit) {
    const Integer dividend = unit < 0 ? magnitude << -unit : magnitude;
    const Integer divisor = unit > 0 ? denominator << unit : denominator;
    Integer quotient;
    Integer remainder;
    divide_qr(dividend, divisor, quotient, remainder);
    auto mantissa = quotient.convert_to<std::uint64_t>();
    if (mantissa >> kMantissaBits != 0) continue;
    const int half = (remainder * 2).compare(divisor);
    if (half > 0 || (half == 0 && mantissa % 2 == 1)) ++mantissa;
    return std::ldexp(static_cast<double>(mantissa), static_cast<int>(unit)) * numerator.sign();
  }
}

/// The number `digits` × 10^-places, with an exponent only where plain notation would run long.
std::string place_point(std::string digits, long places) {
  const long exponent = static_cast<long>(digits.size()) - 1 - places;
  if ((exponent < -9 || exponent > 20) && std::abs(exponent) <= limits::kExponent) {
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.size() > 1) digits.insert(1, ".");
    return fmt::format("{}e{}", digits, exponent);
  }
  if (places == 0) return digits;
  if (exponent < 0) digits.insert(0, static_cast<std::size_t>(-exponent), '0');
  return digits.insert(digits.size() - static_cast<std::size_t>(places), ".");
}

}  // namespace

/// In lowest terms once it is inside a Rational, with a positive denominator.
struct Rational::Exact {
  Integer numerator = 0;
  Integer denominator = 1;

  static Exact scaled(const Integer& digits, long exponent) {
    return exponent >= 0 ? Exact{digits * ten_to(exponent), 1} : Exact{digits, ten_to(-exponent)};
  }
};

Rational::Rational() {
  static const auto zero = std::make_shared<const Exact>();
  exact_ = zero;
}

Rational::Rational(int value) : Rational() {
  if (value == 0) return;
  exact_ = std::make_shared<const Exact>(Exact{value, 1});
  nearest_ = value;
}

Rational::Rational(Exact exact) {
  if (exact.denominator == 0) throw std::domain_error("division by zero");
  const Integer divisor = gcd(exact.numerator, exact.denominator) * exact.denominator.sign();
  exact.numerator /= divisor;
  exact.denominator /= divisor;
  nearest_ = nearest_double(exact.numerator, exact.denominator);
  exact_ = std::make_shared<const Exact>(std::move(exact));
}

std::optional<Rational> Rational::parse(std::string_view text) {
  const int sign = take_sign(text) ? -1 : 1;
  if (const auto slash = text.find('/'); slash != std::string_view::npos) {
    const std::string_view above = text.substr(0, slash);
    const std::string_view below = text.substr(slash + 1);
    if (above.empty() || !all_digits(above) || !all_digits(below) || read_digits(below) == 0) return std::nullopt;
    return Rational(Exact{read_digits(above) * sign, read_digits(below)});
  }
  const auto mark = text.find_first_of("eE");
  const auto exponent = mark == std::string_view::npos ? 0 : read_exponent(text.substr(mark + 1));
  std::string digits(text.substr(0, mark));
  long places = 0;
  if (const auto point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    places = static_cast<long>(digits.size() - point);
  }
  if (!exponent || digits.empty() || !all_digits(digits)) return std::nullopt;
  return Rational(Exact::scaled(read_digits(digits) * sign, *exponent - places));
}

Rational Rational::of_count(std::uint64_t count) { return Rational(Exact{count, 1}); }

Rational Rational::of_decimal(double value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  const auto exact = parse({text.data(), end});
  if (!exact) refuse("{} is not a finite number", value);
  return *exact;
}

Rational Rational::of_binary(double value) {
  if (!std::isfinite(value)) refuse("{} is not a finite number", value);
  int exponent = 0;
  const Integer mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
  exponent -= 53;
  const Integer power = Integer(1) << std::abs(exponent);
  return Rational(exponent >= 0 ? Exact{mantissa * power, 1} : Exact{mantissa, power});
}

Rational Rational::power_of_ten(int exponent) { return Rational(Exact::scaled(1, exponent)); }

std::string Rational::to_string() const {
  Integer rest = exact_->denominator;
  const long twos = lsb(rest);
  rest >>= twos;
  long fives = 0;
  for (; rest % 5 == 0; ++fives) rest /= 5;
  if (rest != 1) return to_fraction();
  const long places = std::max(twos, fives);
  const Integer digits = boost::multiprecision::abs(exact_->numerator) * ten_to(places) / exact_->denominator;
  return (sign() < 0 ? "-" : "") + place_point(digits.str(), places);
}

std::string Rational::to_fraction() const { return exact_->numerator.str() + "/" + exact_->denominator.str(); }

bool Rational::within_limits() const {
  constexpr unsigned kAlwaysPrintableBits = limits::kDigits / 4;
  if (sign() == 0) return true;
  const auto bits = std::max(msb(boost::multiprecision::abs(exact_->numerator)), msb(exact_->denominator));
  return bits < kAlwaysPrintableBits || (bits < 4 * limits::kDigits && to_string().size() <= limits::kDigits);
}

int Rational::sign() const { return exact_->numerator.sign(); }

Rational Rational::floor() const {
  const Integer toward_zero = exact_->numerator / exact_->denominator;
  return Rational(Exact{sign() < 0 && exact_->denominator != 1 ? toward_zero - 1 : toward_zero, 1});
}

Rational Rational::rounded(int places) const {
  const Rational scale = power_of_ten(places);
  return (abs() * scale + Rational(1) / 2).floor() * sign() / scale;
}

int Rational::decimal_exponent() const {
  if (sign() == 0) return 0;
  const int estimate = static_cast<int>(boost::multiprecision::abs(exact_->numerator).str().size()) -
                       static_cast<int>(exact_->denominator.str().size());
  return abs() < power_of_ten(estimate) ? estimate - 1 : estimate;
}

Rational Rational::operator-() const {
  if (sign() == 0) return *this;
  Rational negated;
  negated.exact_ = std::make_shared<const Exact>(Exact{-exact_->numerator, exact_->denominator});
  negated.nearest_ = -nearest_;
  return negated;
}

Rational operator+(const Rational& a, const Rational& b) {
  if (a.sign() == 0) return b;
  if (b.sign() == 0) return a;
  const auto& [p, q] = *a.exact_;
  const auto& [r, s] = *b.exact_;
  return Rational(Rational::Exact{p * s + r * q, q * s});
}

Rational operator-(const Rational& a, const Rational& b) { return a + -b; }

Rational operator*(const Rational& a, const Rational& b) {
  if (a.exact_->numerator == a.exact_->denominator) return b;
  if (b.exact_->numerator == b.exact_->denominator) return a;
  return Rational(
      Rational::Exact{a.exact_->numerator * b.exact_->numerator, a.exact_->denominator * b.exact_->denominator});
}

Rational operator/(const Rational& a, const Rational& b) {
  if (b.exact_->numerator == b.exact_->denominator) return a;
  return Rational(
      Rational::Exact{a.exact_->numerator * b.exact_->denominator, a.exact_->denominator * b.exact_->numerator});
}

std::strong_ordering Rational::compare_exactly(const Rational& other) const {
  const auto& [p, q] = *exact_;
  const auto& [r, s] = *other.exact_;
  return (q == s ? p.compare(r) : (p * s).compare(r * q)) <=> 0;
}

}  // namespace lpcheck
