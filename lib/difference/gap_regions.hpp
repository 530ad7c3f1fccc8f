#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/difference/network_pair.hpp"
#include "lib/logic/formula.hpp"

namespace lpcheck {

/// More are the pixels of an image, of which a few bounds tell nothing. No regions are then found.
inline constexpr std::size_t kMostStatesOfRegions = 2048;

/// A box of states in which the gap is larger than elsewhere.
struct GapRegion {
  /// Its thresholds are short, and the figures are for it as it is written.
  Formula formula;
  /// Of the states.
  double share = 0;
  double mean_gap = 0;
  double largest_gap = 0;
};

/// The few leaves of a small regression tree whose mean gap stands out most, the largest first. They describe the given
/// states, and prove nothing.
std::vector<GapRegion> find_gap_regions(const std::vector<std::string>& names, const StateRows& states,
                                        std::span<const double> gaps);

}  // namespace lpcheck
