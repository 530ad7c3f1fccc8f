#pragma once

#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lpcheck {

/// One bit for each step of a batch. Scoring is done on these, 64 steps to an instruction.
class Bits {
 public:
  static constexpr std::size_t kWordBits = 64;

  Bits() = default;
  explicit Bits(std::size_t size, bool value = false);
  /// The values with low <= value <= high.
  static Bits within(std::span<const double> values, double low, double high);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool test(std::size_t i) const { return ((words_[i / kWordBits] >> (i % kWordBits)) & 1U) != 0; }
  void set(std::size_t i) { words_[i / kWordBits] |= std::uint64_t{1} << (i % kWordBits); }

  [[nodiscard]] bool any() const;
  /// The first set position, or size() if there is none.
  [[nodiscard]] std::size_t first() const;
  [[nodiscard]] std::size_t count() const { return count_both(*this); }
  [[nodiscard]] std::size_t count(std::size_t begin, std::size_t end) const;
  [[nodiscard]] std::size_t count_both(const Bits& other) const;

  /// Becomes `a & b`, in the room that it has, and gives its count().
  std::size_t assign_both(const Bits& a, const Bits& b);
  Bits& operator&=(const Bits& other);
  Bits& operator|=(const Bits& other);
  friend Bits operator&(Bits a, const Bits& b) { return std::move(a &= b); }
  Bits operator~() const;

  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (std::size_t w = 0; w < words_.size(); ++w) {
      for (std::uint64_t word = words_[w]; word != 0; word &= word - 1) {
        visit(w * kWordBits + static_cast<std::size_t>(std::countr_zero(word)));
      }
    }
  }

 private:
  friend class BitCounts;
  void clear_padding();

  /// Scoring makes hundreds of these for each batch, so the steps of a usual batch need no allocation.
  static constexpr std::size_t kInlineWords = 32;
  /// Whole cache lines, in which the bits past `size_` are zero.
  boost::container::small_vector<std::uint64_t, kInlineWords> words_;
  std::size_t size_ = 0;
};

/// A small count for each step, held as bit planes so that adding a whole Bits costs a few word operations.
class BitCounts {
 public:
  void add(const Bits& bits);
  /// The sum of the counts of the steps from `begin` up to `end`.
  [[nodiscard]] std::uint64_t sum(std::size_t begin, std::size_t end) const;

 private:
  /// Bits wait in pairs before they are added, so only every other addition carries into the next plane.
  struct Plane {
    Bits digits;
    Bits waiting;
    bool has_waiting = false;
  };

  std::vector<Plane> planes_;
};

}  // namespace lpcheck
