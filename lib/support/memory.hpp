#pragma once

#include <cstddef>
#include <vector>

namespace lpcheck {

/// The bytes that this process may use: the least of the machine's memory, its container's, and `ulimit -d` and `-v`.
/// Past the first two, Linux kills a process instead of failing an allocation, so a large job should ask first.
std::size_t memory_limit();

/// Asks the system to back untouched memory with huge pages, where it can.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// An empty vector with room for a column of a long trace. It is backed by huge pages, which mean fewer page
/// faults as it fills and fewer TLB misses when a sort writes all over it.
template <typename T>
std::vector<T> room_for(std::size_t size) {
  std::vector<T> values;
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(T));
  return values;
}

/// The same, filled with zeros.
template <typename T>
std::vector<T> long_column(std::size_t size) {
  std::vector<T> values = room_for<T>(size);
  values.resize(size);
  return values;
}

}  // namespace lpcheck
