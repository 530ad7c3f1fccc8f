#pragma once

#include <string>
#include <vector>

#include "frontends/report/json.hpp"
#include "lib/comparison/trial.hpp"

namespace lpcheck {

/// How a policy fared beside an earlier one, which `other` names, as in `the accepted policy`.

/// As `its mean return is 12.1 over 64 episodes, against the accepted policy's 12.3`.
std::string returns_phrase(const ReturnComparison& found, std::string_view other);
std::string trial_phrase(const TrialResult& found, std::string_view other);
/// What would decide one that is undecided.
std::string trial_advice(const TrialResult& found);

Json returns_json(const std::optional<ReturnComparison>& found);
/// Sets `return`, `failures` and `state_shift`.
void add_trial_keys(Json& body, const TrialResult& found);

}  // namespace lpcheck
