#pragma once

#include "lib/bounds/bounder.hpp"
#include "lib/search/cases.hpp"

namespace lpcheck {

/// Whether a constraint on one output, beside any inputs, is met nowhere in the box that the bounder has just bounded,
/// by the minima, maxima and clamps that the output ends in. A plane must blend the two sides of each, so it could not
/// show that min(max(y, last - r), last + r) stays within r of last.
bool is_missed_through_limits(Bounder& bounder, const Constraint& constraint);

}  // namespace lpcheck
