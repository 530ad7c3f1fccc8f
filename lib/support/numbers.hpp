#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>

namespace lpcheck {

/// The double that a float32's shortest decimal reads as: 0.1f gives 0.1, not 0.100000001490116.
inline double widen_by_decimal(float value) {
  std::array<char, 24> text{};
  const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  double wide = value;
  std::from_chars(text.data(), end, wide);
  return wide;
}

/// `part / whole`, or nothing if `whole` is zero.
inline std::optional<double> share_of(std::uint64_t part, std::uint64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace lpcheck
