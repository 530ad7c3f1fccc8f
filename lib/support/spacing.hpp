#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace lpcheck {

/// At most `most` positions below `count`, rising evenly from zero.
inline std::vector<std::size_t> evenly_spaced(std::size_t count, std::size_t most) {
  std::vector<std::size_t> positions(std::min(count, most));
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = i * count / positions.size();
  return positions;
}

/// The rows at such positions.
inline std::vector<std::size_t> evenly_thinned(const std::vector<std::size_t>& rows, std::size_t most) {
  std::vector<std::size_t> kept = evenly_spaced(rows.size(), most);
  for (std::size_t& position : kept) position = rows[position];
  return kept;
}

}  // namespace lpcheck
