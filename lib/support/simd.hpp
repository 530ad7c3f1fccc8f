#pragma once

// The binary targets the baseline instruction set. Hot loops come in a second version for AVX2 processors,
// chosen when the program starts; both give the same results.
#if defined(__x86_64__) && defined(__GNUC__)
#define LPCHECK_X86 1
#define LPCHECK_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define LPCHECK_X86 0
#endif

namespace lpcheck {

/// False on other processors, and when the environment variable LPCHECK_PORTABLE is set.
bool has_avx2();

}  // namespace lpcheck
