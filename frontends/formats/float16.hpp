#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace lpcheck {

/// The IEEE half-precision number with these bits.
inline double float16_value(std::uint16_t bits) {
  using Limits = std::numeric_limits<double>;
  const auto exponent = static_cast<int>((bits >> 10U) & 0x1FU);
  const double fraction = bits & 0x3FFU;
  const double sign = (bits & 0x8000U) != 0 ? -1 : 1;
  if (exponent == 0x1F) return fraction == 0 ? sign * Limits::infinity() : Limits::quiet_NaN();
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25));
}

}  // namespace lpcheck
