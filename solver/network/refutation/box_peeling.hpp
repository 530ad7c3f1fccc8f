#pragma once

#include <vector>

#include "solver/network/refutation/violation_depth.hpp"

namespace lpcheck {

/// A box that bounds more states than this cannot be read.
inline constexpr std::size_t kMostPeeledStates = 6;
/// A box with fewer would fit chance.
inline constexpr std::size_t kLeastFailingSamples = 8;

using SampleRefs = std::vector<const SampledState*>;

bool box_holds(const IntervalBox& box, const SampledState& sample);

/// A part of `whole` that holds many samples that fail, and next to none that do not. Some must fail. As in
/// Friedman and Fisher's bump hunting, thin slices are peeled off, and each end is then moved back as far as it can be.
IntervalBox peeled_box(const IntervalBox& whole, const SampleRefs& samples);

}  // namespace lpcheck
