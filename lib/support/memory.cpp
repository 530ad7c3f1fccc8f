#include "lib/support/memory.hpp"

#include <sys/mman.h>

#include <memory>

namespace lpcheck {

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace lpcheck
