#pragma once

#include <cstddef>
#include <utility>

namespace lpcheck {

/// Looks a key up in a map, computing the value if it is missing. A full map is emptied first, so memory stays
/// bounded however long a trace runs. The reference is valid until the next call on the same map.
template <typename Map, typename Compute>
const typename Map::mapped_type& cached(Map& map, const typename Map::key_type& key, std::size_t capacity,
                                        const Compute& compute) {
  if (const auto known = map.find(key); known != map.end()) return known->second;
  auto value = compute();
  if (map.size() >= capacity) map.clear();
  return map.insert_or_assign(key, std::move(value)).first->second;
}

}  // namespace lpcheck
