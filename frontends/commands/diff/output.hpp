#pragma once

#include <string>

#include "frontends/report/document.hpp"
#include "frontends/report/json.hpp"
#include "lib/comparison/policy_diff.hpp"
#include "lib/comparison/refit_diff.hpp"
#include "lib/comparison/trial.hpp"
#include "solver/programs/program_diff.hpp"

namespace lpcheck {

std::string to_text(const DiffResult& result);
Json to_json(const DiffResult& result);

/// Empty if there is no limit and nothing is undecided.
std::string verdict_sentence(const PolicyDiff& diff);

std::string to_text(const PolicyDiff& diff);

Json to_json(const PolicyDiff& diff);

/// Makes how the new policy fared part of the verdict.
void add_trial(const TrialResult& trial, Document& document);

std::string verdict_sentence(const RefitDiff& diff);

std::string to_text(const RefitDiff& diff);

Json to_json(const RefitDiff& diff);

}  // namespace lpcheck
