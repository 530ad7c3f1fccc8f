#include "lib/support/simd.hpp"

#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

namespace lpcheck {

simd::Vectors simd::choose_vectors() noexcept {
  if (const char* given = std::getenv("LPCHECK_PORTABLE")) {
    // A better target has a lower bit.
    const std::string_view limit = given;
    const std::int64_t best = limit == "avx2" ? HWY_AVX2 : limit == "sse4" ? HWY_SSE4 : HWY_STATIC_TARGET;
    hwy::DisableTargets(best - 1);
  }
  const std::int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3_DL) != 0) return Vectors::kAvx512;
  return (targets & HWY_AVX2) != 0 ? Vectors::kAvx2 : Vectors::kBaseline;
}

}  // namespace lpcheck
