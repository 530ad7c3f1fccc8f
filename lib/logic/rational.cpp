#include "lib/logic/rational.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"

namespace lpcheck {
namespace {

mpz_class ten_to(unsigned long exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

long bit_length(const mpz_class& value) { return static_cast<long>(mpz_sizeinbase(value.get_mpz_t(), 2)); }

/// Divides by the factor as often as it goes, and tells how often that was.
long remove_factor(mpz_class& value, const mpz_class& factor) {
  return static_cast<long>(mpz_remove(value.get_mpz_t(), value.get_mpz_t(), factor.get_mpz_t()));
}

mpq_class fraction(const mpz_class& numerator, const mpz_class& denominator) {
  mpq_class value(numerator, denominator);
  value.canonicalize();
  return value;
}

mpq_class times_power_of_ten(const mpz_class& digits, long exponent) {
  return exponent >= 0 ? mpq_class(digits * ten_to(exponent)) : fraction(digits, ten_to(-exponent));
}

bool all_digits(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

mpz_class read_digits(std::string_view digits) {
  if (digits.size() > limits::kDigits) refuse("a number has more than {} digits", limits::kDigits);
  return digits.empty() ? mpz_class(0) : mpz_class(std::string(digits), 10);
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

/// Correctly rounded, ties to even. Comparisons and compiled thresholds rely on that, and GMP's conversion truncates.
double nearest_double(const mpq_class& value) {
  constexpr long kMantissaBits = 53;
  constexpr long kLeastExponent = -1074;
  const mpz_class& numerator = value.get_num();
  const mpz_class& denominator = value.get_den();
  // Both are doubles exactly, so the processor's division rounds correctly.
  if (std::max(bit_length(numerator), bit_length(denominator)) <= kMantissaBits)
    return numerator.get_d() / denominator.get_d();
  const long top = bit_length(numerator) - bit_length(denominator);
  for (long unit = std::max(top - kMantissaBits, kLeastExponent);; ++unit) {
    const mpz_class dividend = abs(numerator) << std::max(-unit, 0L);
    const mpz_class divisor = denominator << std::max(unit, 0L);
    mpz_class mantissa;
    mpz_class remainder;
    mpz_tdiv_qr(mantissa.get_mpz_t(), remainder.get_mpz_t(), dividend.get_mpz_t(), divisor.get_mpz_t());
    if (bit_length(mantissa) > kMantissaBits) continue;
    const int half = cmp(remainder * 2, divisor);
    if (half > 0 || (half == 0 && mpz_tstbit(mantissa.get_mpz_t(), 0) == 1)) ++mantissa;
    return std::ldexp(mantissa.get_d(), static_cast<int>(unit)) * sgn(numerator);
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

struct Rational::Exact {
  mpq_class value;
};

Rational::Rational() : Rational(0) {}

Rational::Rational(int value) : nearest_(value) {
  // Nearly every coefficient is one of these. Nothing owns them, so threads have no count of copies to fight over, and
  // they outlive every static object.
  static const auto* const small = new std::array{Exact{-1}, Exact{0}, Exact{1}};
  exact_ = value >= -1 && value <= 1 ? std::shared_ptr<const Exact>(std::shared_ptr<void>(), &small->at(value + 1))
                                     : std::make_shared<const Exact>(Exact{value});
}

Rational::Rational(Exact exact)
    : exact_(std::make_shared<const Exact>(std::move(exact))), nearest_(nearest_double(exact_->value)) {}

std::optional<Rational> Rational::parse(std::string_view text) {
  const int sign = take_sign(text) ? -1 : 1;
  if (const auto slash = text.find('/'); slash != std::string_view::npos) {
    const std::string_view above = text.substr(0, slash);
    const std::string_view below = text.substr(slash + 1);
    if (above.empty() || !all_digits(above) || !all_digits(below) || read_digits(below) == 0) return std::nullopt;
    return Rational(Exact{fraction(read_digits(above) * sign, read_digits(below))});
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
  return Rational(Exact{times_power_of_ten(read_digits(digits) * sign, *exponent - places)});
}

Rational Rational::of_count(std::uint64_t count) { return Rational(Exact{count}); }

Rational Rational::of_decimal(double value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  const auto exact = parse({text.data(), end});
  if (!exact) refuse("{} is not a finite number", value);
  return *exact;
}

Rational Rational::of_binary(double value) {
  if (!std::isfinite(value)) refuse("{} is not a finite number", value);
  return Rational(Exact{value});
}

Rational Rational::power_of_ten(int exponent) { return Rational(Exact{times_power_of_ten(1, exponent)}); }

std::string Rational::to_string() const {
  const mpq_class& value = exact_->value;
  mpz_class rest = value.get_den();
  const long twos = remove_factor(rest, 2);
  const long fives = remove_factor(rest, 5);
  if (rest != 1) return to_fraction();
  const long places = std::max(twos, fives);
  const mpz_class digits = ::abs(value.get_num()) * ten_to(places) / value.get_den();
  return (sign() < 0 ? "-" : "") + place_point(digits.get_str(), places);
}

std::string Rational::to_fraction() const {
  return exact_->value.get_num().get_str() + "/" + exact_->value.get_den().get_str();
}

bool Rational::within_limits() const {
  constexpr std::size_t kAlwaysPrintableBits = limits::kDigits / 4;
  const auto bits =
      static_cast<std::size_t>(std::max(bit_length(exact_->value.get_num()), bit_length(exact_->value.get_den())));
  return bits <= kAlwaysPrintableBits || (bits <= 4 * limits::kDigits && to_string().size() <= limits::kDigits);
}

int Rational::sign() const { return sgn(exact_->value); }

Rational Rational::floor() const {
  mpz_class below;
  mpz_fdiv_q(below.get_mpz_t(), exact_->value.get_num_mpz_t(), exact_->value.get_den_mpz_t());
  return Rational(Exact{below});
}

Rational Rational::rounded(int places) const {
  const Rational scale = power_of_ten(places);
  return (abs() * scale + Rational(1) / 2).floor() * sign() / scale;
}

int Rational::decimal_exponent() const {
  if (sign() == 0) return 0;
  const int estimate = static_cast<int>(mpz_class(::abs(exact_->value.get_num())).get_str().size()) -
                       static_cast<int>(exact_->value.get_den().get_str().size());
  return abs() < power_of_ten(estimate) ? estimate - 1 : estimate;
}

Rational Rational::operator-() const {
  if (sign() == 0) return *this;
  Rational negated;
  negated.exact_ = std::make_shared<const Exact>(Exact{-exact_->value});
  negated.nearest_ = -nearest_;
  return negated;
}

// Most terms of a formula add 0 or multiply by 1. Those results share an operand's storage.
Rational operator+(const Rational& a, const Rational& b) {
  if (a.sign() == 0) return b;
  return b.sign() == 0 ? a : Rational(Rational::Exact{a.exact_->value + b.exact_->value});
}

Rational operator-(const Rational& a, const Rational& b) {
  if (a.sign() == 0) return -b;
  return b.sign() == 0 ? a : Rational(Rational::Exact{a.exact_->value - b.exact_->value});
}

Rational operator*(const Rational& a, const Rational& b) {
  if (a.exact_->value == 1) return b;
  return b.exact_->value == 1 ? a : Rational(Rational::Exact{a.exact_->value * b.exact_->value});
}

Rational operator/(const Rational& a, const Rational& b) {
  if (b.sign() == 0) throw std::domain_error("division by zero");
  return b.exact_->value == 1 ? a : Rational(Rational::Exact{a.exact_->value / b.exact_->value});
}

std::strong_ordering Rational::compare_exactly(const Rational& other) const {
  return exact_ == other.exact_ || exact_->value == other.exact_->value ? std::strong_ordering::equal
                                                                        : cmp(exact_->value, other.exact_->value) <=> 0;
}

}  // namespace lpcheck
