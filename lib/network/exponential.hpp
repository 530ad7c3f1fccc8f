#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

/// The activations that are made of an exponential, without a branch or a call, so that loops over them vectorise for
/// any instruction set and give the same bits on all. They are within four units in the last place, and pass on a NaN.
namespace lpcheck::exponential {

/// Beyond this exponent a result would be subnormal, which is slow to compute with.
template <typename Scalar>
inline constexpr Scalar kLargest = std::is_same_v<Scalar, float> ? 80 : 700;

/// exp(x) is power × (1 + excess), where the power is one of two.
template <typename Scalar>
struct Parts {
  Scalar power;
  Scalar excess;

  [[nodiscard]] Scalar value() const { return power + power * excess; }
  [[nodiscard]] Scalar less_one() const { return (power - 1) + power * excess; }
};

/// r^kTerm / kTerm! + ... + r^kLast / kLast!, divided by r^kTerm. `factorial` is that of kTerm.
template <int kTerm, int kLast, typename Scalar>
Scalar taylor_terms(Scalar r, double factorial = 1) {
  const auto coefficient = static_cast<Scalar>(1 / factorial);
  if constexpr (kTerm == kLast) {
    return coefficient;
  } else {
    return coefficient + r * taylor_terms<kTerm + 1, kLast>(r, factorial * (kTerm + 1));
  }
}

template <typename Scalar>
Parts<Scalar> parts_of(Scalar x) {
  constexpr bool kSingle = std::is_same_v<Scalar, float>;
  using Bits = std::conditional_t<kSingle, std::uint32_t, std::uint64_t>;
  constexpr int kTerms = kSingle ? 7 : 13;
  constexpr unsigned kFractionBits = std::numeric_limits<Scalar>::digits - 1;
  // Adding this rounds to a whole number, and leaves that in the low bits with the bias of an exponent.
  constexpr auto kShift = static_cast<Scalar>((Bits{3} << (kFractionBits - 1)) + (kSingle ? 127 : 1023));
  // The first part has so few bits that its products with whole numbers are exact.
  constexpr double kLn2High = kSingle ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  constexpr double kLn2Low = kSingle ? std::numbers::ln2 - kLn2High : 0x1.a39ef35793c76p-33;

  const Scalar raised = x < -kLargest<Scalar> ? -kLargest<Scalar> : x;
  const Scalar limited = raised > kLargest<Scalar> ? kLargest<Scalar> : raised;
  const Scalar shifted = limited * std::numbers::log2e_v<Scalar> + kShift;
  const Scalar doublings = shifted - kShift;
  const Scalar rest = limited - doublings * static_cast<Scalar>(kLn2High) - doublings * static_cast<Scalar>(kLn2Low);
  const Scalar excess = rest * taylor_terms<1, kTerms>(rest);
  return {std::bit_cast<Scalar>(std::bit_cast<Bits>(shifted) << kFractionBits), excess};
}

template <typename Scalar>
Scalar logistic(Scalar x) {
  return 1 / (1 + parts_of(-x).value());
}

template <typename Scalar>
Scalar tanh(Scalar x) {
  const Scalar less_one = parts_of(2 * x).less_one();
  return less_one / (less_one + 2);
}

template <typename Scalar>
Scalar elu(Scalar x) {
  const Scalar below = parts_of(x).less_one();
  return x > 0 ? x : below;
}

}  // namespace lpcheck::exponential
