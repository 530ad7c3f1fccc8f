#pragma once

#include <span>
#include <vector>

#include "lib/bounds/state_box.hpp"

/// What a search that did not finish has still shown.
namespace lpcheck {

/// At most the share of the box that lies in none of these parts of it.
double share_outside(const StateBox& box, std::span<const IntervalBox> parts);

/// At most `count` boxes that together hold all the parts, and as little else as a greedy choice gives.
std::vector<IntervalBox> covering_boxes(const StateBox& box, std::vector<IntervalBox> parts, std::size_t count);

}  // namespace lpcheck
