#include "lib/support/simd.hpp"

#include <cstdlib>
#include <string_view>

namespace lpcheck {

simd::Support simd::detect() {
  Support found;
#if LPCHECK_X86
  const char* limit = std::getenv("LPCHECK_PORTABLE");
  found.avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
               (limit == nullptr || std::string_view(limit) == "avx2");
  found.basic_avx512 =
      found.avx2 && limit == nullptr && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  found.avx512 = found.basic_avx512 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
                 __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg") &&
                 __builtin_cpu_supports("avx512vpopcntdq");
#endif
  return found;
}

}  // namespace lpcheck
