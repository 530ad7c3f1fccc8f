#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace lpcheck::cart {

/// A row's value, as a whole number that orders as it does, and whatever is to be sorted with it.
struct Keyed {
  std::uint32_t key;
  std::uint32_t payload;

  static std::uint32_t key_of(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return bits ^ ((0U - (bits >> 31U)) | 0x80000000U);
  }
  [[nodiscard]] float value() const { return std::bit_cast<float>(key ^ (((key >> 31U) - 1) | 0x80000000U)); }
};

/// In ascending order of value; equal values keep their order. Without payloads, each carries its position.
std::vector<Keyed> sorted_by_value(std::span<const float> values, std::span<const std::uint32_t> payloads = {});

}  // namespace lpcheck::cart
