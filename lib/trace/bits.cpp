#include "lib/trace/bits.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/support/simd.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kLineWords = 8;
using Line = std::array<std::uint64_t, kLineWords>;

std::size_t words_for(std::size_t bits) {
  constexpr std::size_t kLineBits = kLineWords * Bits::kWordBits;
  return (bits + kLineBits - 1) / kLineBits * kLineWords;
}

// A batch has so few words that a loop's remainder would take longer than its vectors. So the loops go by whole
// lines, which are copied in and out, since the compiler could not otherwise rule out that they overlap.
Line line_at(const std::uint64_t* words) {
  Line line;
  std::copy_n(words, kLineWords, line.begin());
  return line;
}

template <typename Operation>
Line combined(const Line& a, const Line& b, Operation operation) {
  Line line;
  std::ranges::transform(a, b, line.begin(), operation);
  return line;
}

template <typename Operation>
void combine(const std::uint64_t* a, const std::uint64_t* b, std::span<std::uint64_t> out, Operation operation) {
  with_widest_vectors([=] {
    for (std::size_t w = 0; w < out.size(); w += kLineWords)
      std::ranges::copy(combined(line_at(a + w), line_at(b + w), operation), &out[w]);
  });
}

std::size_t count_words(std::span<const std::uint64_t> words) {
  return with_widest_vectors([=] {
    std::size_t total = 0;
    for (const std::uint64_t word : words) total += static_cast<std::size_t>(std::popcount(word));
    return total;
  });
}

std::size_t count_below(std::uint64_t word, std::size_t bits) {
  return static_cast<std::size_t>(std::popcount(word & ((std::uint64_t{1} << bits) - 1)));
}

}  // namespace

Bits::Bits(std::size_t size, bool value) : words_(words_for(size), value ? ~std::uint64_t{0} : 0), size_(size) {
  if (value) clear_padding();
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
  return count_words({from, whole}) + tail - count_below(*from, begin % kWordBits);
}

std::size_t Bits::count_both(const Bits& other) const {
  return with_widest_vectors([a = words_.data(), b = other.words_.data(), words = words_.size()] {
    Line totals{};
    for (std::size_t w = 0; w < words; w += kLineWords) {
      for (std::size_t i = 0; i < kLineWords; ++i)
        totals[i] += static_cast<std::uint64_t>(std::popcount(a[w + i] & b[w + i]));
    }
    return std::reduce(totals.begin(), totals.end());
  });
}

std::size_t Bits::assign_both(const Bits& a, const Bits& b) {
  size_ = a.size_;
  if (words_.size() != a.words_.size()) words_.resize(a.words_.size());
  combine(a.words_.data(), b.words_.data(), {words_.data(), words_.size()}, std::bit_and());
  return count();
}

Bits& Bits::operator&=(const Bits& other) {
  combine(words_.data(), other.words_.data(), {words_.data(), words_.size()}, std::bit_and());
  return *this;
}

Bits& Bits::operator|=(const Bits& other) {
  combine(words_.data(), other.words_.data(), {words_.data(), words_.size()}, std::bit_or());
  return *this;
}

Bits Bits::operator~() const {
  Bits inverse = *this;
  for (std::uint64_t& word : inverse.words_) word = ~word;
  inverse.clear_padding();
  return inverse;
}

void Bits::clear_padding() {
  for (std::size_t w = size_ / kWordBits; w < words_.size(); ++w)
    words_[w] &= w == size_ / kWordBits ? (std::uint64_t{1} << (size_ % kWordBits)) - 1 : 0;
}

void BitCounts::add(const Bits& bits) {
  // A plane with nothing waiting takes in what the planes below it carry.
  std::size_t top = 0;
  while (top < planes_.size() && planes_[top].has_waiting) planes_[top++].has_waiting = false;
  if (top == planes_.size()) planes_.push_back({Bits(bits.size()), Bits(bits.size())});
  planes_[top].has_waiting = true;
  with_widest_vectors([top, planes = planes_.data(), added = std::span(bits.words_.data(), bits.words_.size())] {
    for (std::size_t w = 0; w < added.size(); w += kLineWords) {
      Line carry = line_at(&added[w]);
      for (Plane& plane : std::span(planes, top)) {
        const Line digits = line_at(&plane.digits.words_[w]);
        const Line waiting = line_at(&plane.waiting.words_[w]);
        const Line either = combined(digits, waiting, std::bit_xor());
        std::ranges::copy(combined(either, carry, std::bit_xor()), &plane.digits.words_[w]);
        carry =
            combined(combined(digits, waiting, std::bit_and()), combined(carry, either, std::bit_and()), std::bit_or());
      }
      std::ranges::copy(carry, &planes[top].waiting.words_[w]);
    }
  });
}

std::uint64_t BitCounts::sum(std::size_t begin, std::size_t end) const {
  std::uint64_t total = 0;
  for (std::size_t p = 0; p < planes_.size(); ++p) {
    const Plane& plane = planes_[p];
    total += (plane.digits.count(begin, end) + (plane.has_waiting ? plane.waiting.count(begin, end) : 0)) << p;
  }
  return total;
}

}  // namespace lpcheck
