#pragma once

#include <optional>

#include "lib/search/event.hpp"

namespace lpcheck {

/// Brackets an event's share of the bounder's box by cutting the box into the regions in which the network is linear,
/// and those along the event's own thresholds. That is exact but for rounding. Nothing unless the network is piecewise
/// linear, the box has few dimensions and the regions are few. The bounder must then bound a box again before it is
/// used.
std::optional<Enclosure> share_by_linear_regions(Bounder& bounder, const Event& event);

}  // namespace lpcheck
