#include "lib/support/simd.hpp"

#include <cstdlib>

namespace lpcheck {

bool has_avx2() {
#if LPCHECK_X86
  static const bool available =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && std::getenv("LPCHECK_PORTABLE") == nullptr;
  return available;
#else
  return false;
#endif
}

}  // namespace lpcheck
