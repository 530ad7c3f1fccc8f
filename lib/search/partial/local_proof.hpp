#pragma once

#include <span>
#include <vector>

#include "lib/search/case_bounder.hpp"
#include "lib/support/deadline.hpp"

namespace lpcheck {

/// Whether bounds leave no case in these boxes, with at most so many halves besides.
bool is_ruled_out(CaseBounder& bounder, std::vector<OpenBox> open, std::size_t extra_boxes, const Deadline& deadline);

/// For each centre, a radius within which no case holds in the box, to two digits. A state is within it if each of its
/// numbers is within that many of its `spreads`. The result is shorter than `centres` if time runs out, or if the
/// network is large; those that are taken are evenly spaced among them.
std::vector<double> proved_radii(const Graph& graph, const Cases& cases, const IntervalBox& box,
                                 std::span<const std::vector<double>> centres, std::span<const double> spreads,
                                 const Deadline& deadline);

}  // namespace lpcheck
