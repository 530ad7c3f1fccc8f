#pragma once

#include "lib/reach/refutation/falsifier.hpp"

/// A formula holds for ever if every trajectory satisfies it until it is in an *invariant set*: a box from which all
/// trajectories satisfy it too, until they are back in that box a period or more later.
namespace lpcheck::reach {

/// The start itself, rounded inwards. Nothing if it is no box or the policy has memory, which is not zero again later.
std::optional<IntervalBox> start_as_invariant(const ClosedLoop& loop);

/// Boxes around where simulations end up, from the smallest to the largest. A small one is easier to prove, but noise
/// or a slow approach may need more room.
std::vector<IntervalBox> candidate_invariants(const ClosedLoop& loop, Falsifier& falsifier);

}  // namespace lpcheck::reach
