#include <array>
#include <cstdint>
#include <span>

#include "lib/support/simd_targets.hpp"
#include "lib/trace/bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/trace/bits_within.cpp"
#include <hwy/foreach_target.h>  // NOLINT(bugprone-suspicious-include)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lpcheck::HWY_NAMESPACE {

/// Fills whole words, and gives the number of values that they cover.
std::size_t mark_within(std::span<const double> values, double low, double high, std::uint64_t* words) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr hn::CappedTag<double, 8> kTag;
  constexpr std::size_t kLanes = hn::MaxLanes(kTag);
  const auto lows = hn::Set(kTag, low);
  const auto highs = hn::Set(kTag, high);
  std::size_t done = 0;
  for (; done + Bits::kWordBits <= values.size(); done += Bits::kWordBits) {
    std::uint64_t word = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Bits::kWordBits; i += kLanes) {
      const auto some = hn::LoadU(kTag, &values[done + i]);
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(kTag, hn::And(hn::Ge(some, lows), hn::Le(some, highs)), bits.data());
      word |= std::uint64_t{bits[0]} << i;
    }
    words[done / Bits::kWordBits] = word;
  }
  return done;
}

}  // namespace lpcheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lpcheck {

HWY_EXPORT(mark_within);

Bits Bits::within(std::span<const double> values, double low, double high) {
  Bits bits(values.size());
  for (std::size_t i = HWY_DYNAMIC_DISPATCH(mark_within)(values, low, high, bits.words_.data()); i < values.size();
       ++i) {
    const auto inside = static_cast<std::uint64_t>(values[i] >= low) & static_cast<std::uint64_t>(values[i] <= high);
    bits.words_[i / kWordBits] |= inside << (i % kWordBits);
  }
  return bits;
}

}  // namespace lpcheck
#endif
