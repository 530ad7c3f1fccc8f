#pragma once

// A source with Highway's kernels includes this, defines HWY_TARGET_INCLUDE as its own path, and includes
// <hwy/foreach_target.h>, which reads it again for each instruction set. A component can have only one such source.
// It keeps vectors in plain arrays, since the constructor of a std::array would be compiled for another set.
#include "lib/support/simd.hpp"

// Scalable vectors cannot be kept in arrays, and each further set would lengthen the build for little gain.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
