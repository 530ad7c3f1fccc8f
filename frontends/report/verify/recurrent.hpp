#pragma once

#include "frontends/report/verify/wording.hpp"
#include "solver/verify/recurrence.hpp"

/// The requirements about one step of a recurrent policy.
namespace lpcheck {

/// What requirement_details() says of its history.
void add_history_lines(const VerifyResult& result, const RequirementResult& requirement, bool verbose,
                       std::vector<LabelledLine>& lines);
/// A trace with an episode for each history that breaks a requirement.
std::string histories_csv(const VerifyResult& result);

}  // namespace lpcheck
