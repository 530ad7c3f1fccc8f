#pragma once

#include <vector>

#include "solver/network/claim.hpp"

namespace lpcheck {

/// A claim whose premise is a union of a few boxes gives a claim for each, and those are disjoint. Any other gives
/// itself. Bounds are far tighter on the parts than on the one box around them.
std::vector<Question> cases_of(const NetworkProblem& problem, const Question& claim);

/// As decide_claim(), case by case.
ClaimAnswer decide_by_cases(const NetworkProblem& problem, const Question& claim, const ClaimTally* recorded,
                            const ClaimGoal& goal, const Deadline& deadline);

}  // namespace lpcheck
