#include "lib/reach/sets/rows.hpp"

#include <cstdint>
#include <cstring>
#include <limits>

#include "lib/support/simd.hpp"

namespace lpcheck::reach {
namespace {

using Lanes = double __attribute__((vector_size(kRowStep * sizeof(double))));
using LaneBits = std::int64_t __attribute__((vector_size(kRowStep * sizeof(double))));

/// Vectors go by reference, since how they are passed by value depends on the instruction set.
struct SizeSum {
  Lanes sums{};

  [[gnu::always_inline]] void add(const Lanes& values) {
    sums += reinterpret_cast<Lanes>(reinterpret_cast<LaneBits>(values) & std::numeric_limits<std::int64_t>::max());
  }
  [[gnu::always_inline]] double total() const { return (sums[0] + sums[1]) + (sums[2] + sums[3]); }
};

[[gnu::always_inline]] inline void add_scaled(Lanes& sum, double factor, const double* from) {
  Lanes values;
  std::memcpy(&values, from, sizeof values);
  sum += factor * values;
}

}  // namespace

double combine_rows(double* out, double a, Row x, double b, Row y) {
  if (x.size() < y.size()) return combine_rows(out, b, y, a, x);
  return with_widest_vectors([=] {
    SizeSum size;
    for (std::size_t i = 0; i < x.size(); i += kRowStep) {
      Lanes sum{};
      add_scaled(sum, a, &x[i]);
      if (i < y.size()) add_scaled(sum, b, &y[i]);
      std::memcpy(out + i, &sum, sizeof sum);
      size.add(sum);
    }
    return size.total();
  });
}

double sum_of_sizes(Row x) {
  static constexpr double kOne = 1;
  return size_of_combination({&kOne, 1}, x.data(), x.size());
}

double size_of_combination(std::span<const double> weights, const double* matrix, std::size_t length) {
  return with_widest_vectors([=] {
    SizeSum size;
    for (std::size_t i = 0; i < length; i += kRowStep) {
      Lanes sum{};
      for (std::size_t row = 0; row < weights.size(); ++row) add_scaled(sum, weights[row], matrix + row * length + i);
      size.add(sum);
    }
    return size.total();
  });
}

}  // namespace lpcheck::reach
