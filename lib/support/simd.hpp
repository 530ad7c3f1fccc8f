#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

/// The binary targets the baseline instruction set, and Highway finds the widest that the processor has. A kernel that
/// needs vector operations by name is written once with Highway's (see simd_targets.hpp). A plain loop is written once
/// too, and left to the compiler.
namespace lpcheck {

namespace simd {

enum class Vectors : std::uint8_t { kBaseline, kAvx2, kAvx512 };

/// It also has Highway heed the environment variable LPCHECK_PORTABLE, which is `avx2` or `sse4` to go no further than
/// that, and anything else for the baseline.
Vectors choose_vectors() noexcept;
inline const Vectors kWidest = choose_vectors();

// All that the body calls is inlined into these, and so is compiled for their instruction set. They run a copy of it,
// whose captures can stay in registers. Passing it by value would do that too, but stalls on every call.
template <typename Body>
[[gnu::flatten]] auto run_with_baseline(const Body& body) {
  return Body(body)();
}

#ifdef __x86_64__
template <typename Body>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] auto run_with_avx2(const Body& body) {
  return Body(body)();
}

template <typename Body>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt,avx512f,avx512vl,avx512bw,avx512dq,avx512vpopcntdq")]] auto
run_with_avx512(const Body& body) {
  return Body(body)();
}
#endif

}  // namespace simd

/// Runs plain loops that the compiler can vectorise, with the processor's widest vectors. On ARM the baseline has
/// those. The body should capture by value, or each store makes it read its pointers again.
template <typename Body>
[[gnu::always_inline]] inline auto with_widest_vectors(const Body& body) {
#ifdef __x86_64__
  if (simd::kWidest == simd::Vectors::kAvx512) return simd::run_with_avx512(body);
  if (simd::kWidest == simd::Vectors::kAvx2) return simd::run_with_avx2(body);
#endif
  return simd::run_with_baseline(body);
}

inline bool are_finite(std::span<const double> values) {
  return with_widest_vectors([values] {
    std::size_t finite = 0;
    for (const double value : values) finite += std::abs(value) <= std::numeric_limits<double>::max() ? 1 : 0;
    return finite == values.size();
  });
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
