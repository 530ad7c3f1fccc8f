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

struct Combination {
  [[gnu::always_inline]] static double run(double* out, double a, Row longer, double b, Row shorter) {
    SizeSum size;
    for (std::size_t i = 0; i < longer.size(); i += kRowStep) {
      Lanes sum{};
      add_scaled(sum, a, &longer[i]);
      if (i < shorter.size()) add_scaled(sum, b, &shorter[i]);
      std::memcpy(out + i, &sum, sizeof sum);
      size.add(sum);
    }
    return size.total();
  }
};

struct SizeOfCombination {
  [[gnu::always_inline]] static double run(std::span<const double> weights, const double* matrix, std::size_t length) {
    SizeSum size;
    for (std::size_t i = 0; i < length; i += kRowStep) {
      Lanes sum{};
      for (std::size_t row = 0; row < weights.size(); ++row) add_scaled(sum, weights[row], matrix + row * length + i);
      size.add(sum);
    }
    return size.total();
  }
};

#if LPCHECK_X86
template <typename Loop, typename... Arguments>
LPCHECK_AVX2 double run_with_avx2(Arguments... arguments) {
  return Loop::run(arguments...);
}
#endif

template <typename Loop, typename... Arguments>
double run_loop(Arguments... arguments) {
#if LPCHECK_X86
  static const bool kHasAvx2 = has_avx2();
  if (kHasAvx2) return run_with_avx2<Loop>(arguments...);
#endif
  return Loop::run(arguments...);
}

}  // namespace

double combine_rows(double* out, double a, Row x, double b, Row y) {
  return x.size() >= y.size() ? run_loop<Combination>(out, a, x, b, y) : run_loop<Combination>(out, b, y, a, x);
}

double sum_of_sizes(Row x) {
  static constexpr double kOne = 1;
  return size_of_combination({&kOne, 1}, x.data(), x.size());
}

double size_of_combination(std::span<const double> weights, const double* matrix, std::size_t length) {
  return run_loop<SizeOfCombination>(weights, matrix, length);
}

}  // namespace lpcheck::reach
