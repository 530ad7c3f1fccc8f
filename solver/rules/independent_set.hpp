#pragma once

#include <cstdint>
#include <vector>

#include "lib/support/deadline.hpp"

namespace lpcheck {

/// Rules, numbered from 0, and the pairs of them that conflict.
struct ConflictGraph {
  std::vector<std::int64_t> weights;  ///< all above 0
  std::vector<std::vector<std::uint32_t>> neighbours;
};

struct IndependentSet {
  std::vector<bool> is_member;
  bool is_proved_heaviest = false;
};

/// The heaviest set without a conflicting pair that a search finds before the deadline, or before it has looked at
/// about `effort` neighbours. Short of the deadline, the result depends on the graph and the effort alone.
IndependentSet heaviest_independent_set(const ConflictGraph& graph, std::uint64_t effort, const Deadline& deadline);

}  // namespace lpcheck
