#include "lib/trace/bits.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/support/extremes.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {
namespace {

/// On both sides of a byte, a word, a cache line, and the room that needs no allocation.
constexpr std::array<std::size_t, 12> kBitSizes{1, 7, 9, 63, 64, 65, 511, 512, 513, 2048, 2049, 5000};

std::vector<double> uniform_values(std::size_t size, Random& random) {
  std::vector<double> values(size);
  for (double& value : values) value = random.uniform();
  return values;
}

template <typename Test>
void expect_bits(const Bits& bits, const Test& is_set) {
  std::vector<std::size_t> expected;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (is_set(i)) expected.push_back(i);
  }
  std::vector<std::size_t> found;
  bits.for_each([&](std::size_t i) { found.push_back(i); });
  EXPECT_EQ(found, expected);
  EXPECT_EQ(bits.count(), expected.size());
  EXPECT_EQ(bits.first(), expected.empty() ? bits.size() : expected.front());
}

TEST(Bits, ActAsOneBooleanForEachStep) {
  Random random(0);
  Bits both;
  for (const std::size_t size : kBitSizes) {
    const std::vector<double> x = uniform_values(size, random);
    const std::vector<double> y = uniform_values(size, random);
    const Bits a = Bits::within(x, 0, 0.5);
    const Bits b = Bits::within(y, 0.25, 1);
    expect_bits(Bits(size, true), [](std::size_t /*i*/) { return true; });
    expect_bits(~a, [&](std::size_t i) { return x[i] > 0.5; });
    expect_bits(a & b, [&](std::size_t i) { return x[i] <= 0.5 && y[i] >= 0.25; });
    expect_bits(Bits(a) |= b, [&](std::size_t i) { return x[i] <= 0.5 || y[i] >= 0.25; });
    EXPECT_EQ(both.assign_both(a, b), a.count_both(b));
    expect_bits(both, [&](std::size_t i) { return a.test(i) && b.test(i); });
  }
}

TEST(Bits, AreCountedStepByStep) {
  Random random(1);
  for (const std::size_t size : kBitSizes) {
    BitCounts counts;
    std::vector<std::uint64_t> expected(size);
    for (int added = 0; added < 40; ++added) {
      const std::vector<double> values = uniform_values(size, random);
      counts.add(Bits::within(values, 0, 0.7));
      for (std::size_t i = 0; i < size; ++i) expected[i] += values[i] <= 0.7 ? 1 : 0;
      const std::size_t begin = random.below(size);
      const auto part = std::span(expected).subspan(begin, random.below(size - begin + 1));
      ASSERT_EQ(counts.sum(begin, begin + part.size()), std::accumulate(part.begin(), part.end(), std::uint64_t{0}));
    }
  }
}

TEST(Extremes, AreThoseOfTheStandardLibrary) {
  Random random(2);
  for (std::size_t size = 1; size < 200; ++size) {
    const std::vector<double> values = uniform_values(size, random);
    EXPECT_EQ(extremes_of(values), std::pair(std::ranges::min(values), std::ranges::max(values)));
  }
}

}  // namespace
}  // namespace lpcheck
