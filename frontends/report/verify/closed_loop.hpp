#pragma once

#include "frontends/report/json.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/verify/wording.hpp"
#include "lib/reach/decision.hpp"

/// The requirements that say `always` or `eventually`.
namespace lpcheck {

/// As verdict_reason() and requirement_details().
std::string trajectory_reason(const LoopScope& scope, const RequirementResult& requirement);
std::vector<LabelledLine> trajectory_details(const LoopScope& scope, const RequirementResult& requirement,
                                             bool verbose);

/// Sets `trajectory`, and the other keys that only such a requirement has.
void add_trajectory_keys(Json& entry, const LoopScope& scope, const RequirementResult& requirement);
/// What trajectories.js draws.
Json tube_picture(const LoopScope& scope, const LoopResult& found);
/// A trace with an episode for each counterexample, and a row for each of its control instants.
std::string trajectories_csv(const VerifyResult& result);

}  // namespace lpcheck
