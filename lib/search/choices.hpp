#pragma once

#include <span>

#include "lib/bounds/plane.hpp"
#include "lib/logic/formula.hpp"
#include "lib/network/outputs.hpp"

/// A discrete action is the position of the greatest score. Planes bound the differences of the scores far better than
/// they do that position.
namespace lpcheck {

/// The ways in which a normalised atom can hold, each as leads that must all hold. Nothing unless it compares the
/// position of the greatest of a few scores, which are all numbers throughout the box.
std::optional<std::vector<std::vector<Lead>>> ways_to_choose(const Network& network, const IntervalBox& box,
                                                             const Atom& atom);

/// A formula that is equivalent within the box, over the scores behind its choices. The network gets names for those.
Formula over_scores(Network& network, const IntervalBox& box, const Formula& formula);

}  // namespace lpcheck
