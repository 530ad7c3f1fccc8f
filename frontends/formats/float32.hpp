#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "lib/support/numbers.hpp"

namespace lpcheck {

/// widen_by_decimal() without text, which is some twenty times as fast, for the columns of a log.
///
/// Scaled by the power of ten that puts neighbouring floats between 1 and 10 apart, the shortest decimal is the one
/// multiple of ten that rounds to the float, or else the nearest integer. That product is exact up to 10^12.
inline double widen_logged(float value) {
  struct Scale {
    double power_of_ten = 0;
    double half_spacing = 0;
  };
  constexpr std::uint32_t kExponentOfWholeNumbers = 150;
  static constexpr std::array<Scale, 256> kScales = [] {
    std::array<Scale, 256> scales{};
    double spacing = 0.5;
    double power = 10;
    for (std::uint32_t exponent = kExponentOfWholeNumbers - 1; power <= 1e12; --exponent) {
      scales[exponent] = {power, spacing * power / 2};
      spacing /= 2;
      if (spacing * power < 1) power *= 10;
    }
    return scales;
  }();
  const Scale scale = kScales[(std::bit_cast<std::uint32_t>(value) >> 23U) & 0xFFU];
  if (scale.power_of_ten == 0) return value == 0 || !std::isfinite(value) ? value : widen_by_decimal(value);

  constexpr double kRoundsToInteger = 0x1.8p52;
  const double scaled = value * scale.power_of_ten;
  const double tens = (scaled * 0.1 + kRoundsToInteger - kRoundsToInteger) * 10;
  const double units = scaled + kRoundsToInteger - kRoundsToInteger;
  // Either is as likely as the other, so a branch would be mispredicted.
  const std::array candidates{units, tens};
  return candidates[std::abs(tens - scaled) < scale.half_spacing ? 1 : 0] / scale.power_of_ten;
}

}  // namespace lpcheck
