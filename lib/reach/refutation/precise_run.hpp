#pragma once

#include "lib/reach/refutation/witness.hpp"

namespace lpcheck::reach {

/// Follows a discrete plant from a candidate's start and noise, to 150 digits, with a bound on the error of each value.
/// Gives it if the property is sure to hold for it within so many steps. Adds to `work`.
///
/// A discrete action does not correct small errors, so an unstable plant multiplies them at every step: a balanced pole
/// does by 10^20 in 600 steps. Doubles then cannot tell which actions are taken.
std::optional<Trajectory> run_precisely(const ClosedLoop& loop, const Property& property,
                                        const Counterexample& candidate, std::size_t steps, const StopTest& must_stop,
                                        double& work);

}  // namespace lpcheck::reach
