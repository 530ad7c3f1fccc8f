#pragma once

#include "frontends/inputs/loop/recurrence.hpp"
#include "frontends/jobs/verify/wording.hpp"

/// The requirements about one step of a recurrent policy.
namespace lpcheck {

/// Sets the verdict and what it rests on. The tally may be null.
void decide_after_any_history(const recurrent::HistorySearch& search, const ClaimTally* recorded,
                              const Deadline& deadline, RequirementResult& found);

/// What requirement_details() says of its history.
void add_history_lines(const VerifyResult& result, const RequirementResult& requirement, bool verbose,
                       std::vector<LabelledLine>& lines);
/// A trace with an episode for each history that breaks a requirement.
std::string histories_csv(const VerifyResult& result);

}  // namespace lpcheck
