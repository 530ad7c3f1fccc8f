#include "lib/support/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>

namespace lpcheck {

std::size_t memory_limit() {
  auto limit = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (std::size_t container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container)
    limit = std::min(limit, container);
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    if (rlimit own{}; getrlimit(resource, &own) == 0) limit = std::min<std::size_t>(limit, own.rlim_cur);
  }
  return limit;
}

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace lpcheck
