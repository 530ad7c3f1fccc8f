#pragma once

#include <cstddef>
#include <type_traits>

// The binary targets the baseline instruction set. Hot loops come in further versions for AVX2 and AVX-512, chosen
// when the program starts; all give the same results.
#if defined(__x86_64__) && defined(__GNUC__)
#define LPCHECK_X86 1
#define LPCHECK_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define LPCHECK_AVX512                                                                         \
  __attribute__((                                                                              \
      target("avx2,bmi,bmi2,popcnt,avx512f,avx512vl,avx512bw,avx512dq,avx512vbmi,avx512vbmi2," \
             "avx512bitalg,avx512vpopcntdq")))
#else
#define LPCHECK_X86 0
#endif

namespace lpcheck {

namespace simd {

struct Support {
  bool avx2 = false;
  /// The part of AVX-512 that Skylake has too, which is enough for arithmetic on doubles.
  bool basic_avx512 = false;
  bool avx512 = false;
};
Support detect();
inline const Support& support() {
  static const Support found = detect();
  return found;
}

template <std::size_t kBytes>
using VectorBytes = std::integral_constant<std::size_t, kBytes>;

// All that the body calls is inlined into these, and so is compiled for their instruction set. They run a copy of it,
// whose captures can stay in registers. Passing it by value would do that too, but stalls on every call.
template <typename Body>
[[gnu::flatten]] auto run_portably(const Body& body) {
  return Body(body)(VectorBytes<16>());
}

#if LPCHECK_X86
template <typename Body>
[[gnu::flatten]] LPCHECK_AVX2 auto run_with_avx2(const Body& body) {
  return Body(body)(VectorBytes<32>());
}

template <typename Body>
[[gnu::flatten]] LPCHECK_AVX512 auto run_with_avx512(const Body& body) {
  return Body(body)(VectorBytes<64>());
}
#endif

}  // namespace simd

/// False on other processors, and when the environment variable LPCHECK_PORTABLE is set to anything but `avx2`.
inline bool has_avx2() { return simd::support().avx2; }
/// As in Ice Lake, Zen 4 and later processors. False whenever LPCHECK_PORTABLE is set.
inline bool has_avx512() { return simd::support().avx512; }

/// Runs plain loops that the compiler can vectorise, with the processor's widest vectors. The body is given their size
/// in bytes, as a constant. It should capture by value, or each store makes it read its pointers again.
template <typename Body>
[[gnu::always_inline]] inline auto with_widest_vectors(const Body& body) {
#if LPCHECK_X86
  if (has_avx512()) return simd::run_with_avx512(body);
  if (has_avx2()) return simd::run_with_avx2(body);
#endif
  return simd::run_portably(body);
}

/// Calls `take(lane, i)` for each i below `count`, dealing them to the lanes in turn. Running results that are kept for
/// each lane fill the vectors and need not wait for each other, and are the same for every instruction set.
template <std::size_t kLanes, typename Take>
void for_each_in_lanes(std::size_t count, const Take& take) {
  std::size_t done = 0;
  for (; done + kLanes <= count; done += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) take(lane, done + lane);
  }
  for (std::size_t lane = 0; done + lane < count; ++lane) take(lane, done + lane);
}

}  // namespace lpcheck
