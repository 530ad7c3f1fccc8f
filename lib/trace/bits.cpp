#include "lib/trace/bits.hpp"

#include <algorithm>

#include "lib/support/simd.hpp"

#if LPCHECK_X86
#include <immintrin.h>
#endif

namespace lpcheck {
namespace {

inline std::size_t count_common(const std::uint64_t* a, const std::uint64_t* b, std::size_t words) {
  std::size_t total = 0;
  for (std::size_t w = 0; w < words; ++w) total += static_cast<std::size_t>(std::popcount(a[w] & b[w]));
  return total;
}

#if LPCHECK_X86
LPCHECK_AVX2 std::size_t count_common_avx2(const std::uint64_t* a, const std::uint64_t* b, std::size_t words) {
  return count_common(a, b, words);
}

/// Fills whole 64-bit words, and returns the number of values that they cover.
LPCHECK_AVX2 std::size_t within_avx2(std::span<const double> values, double low, double high, std::uint64_t* words) {
  const __m256d lows = _mm256_set1_pd(low);
  const __m256d highs = _mm256_set1_pd(high);
  std::size_t done = 0;
  for (; done + Bits::kWordBits <= values.size(); done += Bits::kWordBits) {
    std::uint64_t word = 0;
#pragma GCC unroll 16
    for (unsigned i = 0; i < Bits::kWordBits; i += 4) {
      const __m256d four = _mm256_loadu_pd(&values[done + i]);
      const __m256d inside =
          _mm256_and_pd(_mm256_cmp_pd(four, lows, _CMP_GE_OQ), _mm256_cmp_pd(four, highs, _CMP_LE_OQ));
      word |= static_cast<std::uint64_t>(_mm256_movemask_pd(inside)) << i;
    }
    words[done / Bits::kWordBits] = word;
  }
  return done;
}
#endif

std::size_t count_words(const std::uint64_t* a, const std::uint64_t* b, std::size_t words) {
#if LPCHECK_X86
  if (has_avx2()) return count_common_avx2(a, b, words);
#endif
  return count_common(a, b, words);
}

std::size_t count_below(std::uint64_t word, std::size_t bits) {
  return static_cast<std::size_t>(std::popcount(word & ((std::uint64_t{1} << bits) - 1)));
}

}  // namespace

Bits::Bits(std::size_t size, bool value)
    : words_((size + kWordBits - 1) / kWordBits, value ? ~std::uint64_t{0} : 0), size_(size) {
  clear_padding();
}

Bits Bits::within(std::span<const double> values, double low, double high) {
  Bits bits(values.size());
  std::size_t i = 0;
#if LPCHECK_X86
  if (has_avx2()) i = within_avx2(values, low, high, bits.words_.data());
#endif
  for (; i < values.size(); ++i) {
    const auto inside = static_cast<std::uint64_t>(values[i] >= low) & static_cast<std::uint64_t>(values[i] <= high);
    bits.words_[i / kWordBits] |= inside << (i % kWordBits);
  }
  return bits;
}

bool Bits::any() const { return first() < size_; }

std::size_t Bits::first() const {
  const auto word = std::ranges::find_if(words_, [](std::uint64_t bits) { return bits != 0; });
  if (word == words_.end()) return size_;
  return static_cast<std::size_t>(word - words_.begin()) * kWordBits +
         static_cast<std::size_t>(std::countr_zero(*word));
}

std::size_t Bits::count(std::size_t begin, std::size_t end) const {
  if (begin >= end) return 0;
  const std::uint64_t* from = &words_[begin / kWordBits];
  const std::size_t whole = end / kWordBits - begin / kWordBits;
  const std::size_t tail = end % kWordBits == 0 ? 0 : count_below(from[whole], end % kWordBits);
  return count_words(from, from, whole) + tail - count_below(*from, begin % kWordBits);
}

std::size_t Bits::count_both(const Bits& other) const {
  return count_words(words_.data(), other.words_.data(), words_.size());
}

Bits& Bits::operator&=(const Bits& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_and<>());
  return *this;
}

Bits& Bits::operator|=(const Bits& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or<>());
  return *this;
}

Bits Bits::operator~() const {
  Bits inverse = *this;
  for (std::uint64_t& word : inverse.words_) word = ~word;
  inverse.clear_padding();
  return inverse;
}

void Bits::clear_padding() {
  if (size_ % kWordBits != 0) words_.back() &= (std::uint64_t{1} << (size_ % kWordBits)) - 1;
}

void BitCounts::add(const Bits& bits) {
  for (std::size_t w = 0; w < bits.words_.size(); ++w) {
    std::uint64_t carry = bits.words_[w];
    for (std::size_t plane = 0; carry != 0; ++plane) {
      if (plane == planes_.size()) planes_.emplace_back(bits.size());
      std::uint64_t& digits = planes_[plane].words_[w];
      digits ^= carry;
      carry &= ~digits;
    }
  }
}

std::uint64_t BitCounts::sum(std::size_t begin, std::size_t end) const {
  std::uint64_t total = 0;
  for (std::size_t plane = 0; plane < planes_.size(); ++plane) total += planes_[plane].count(begin, end) << plane;
  return total;
}

}  // namespace lpcheck
