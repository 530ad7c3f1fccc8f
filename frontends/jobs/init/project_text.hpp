#pragma once

#include <optional>
#include <string>

#include "frontends/inputs/logs/log_survey.hpp"
#include "frontends/inputs/state_mapping.hpp"
#include "frontends/jobs/declaration/options.hpp"

namespace lpcheck {

/// A first `lpcheck.toml`: the options that were given, the states that were bound, and a method and gates that suit
/// the amount of data.
std::string project_text(const Options& given, const BoundInputs& inputs, const LogSurvey& log);

}  // namespace lpcheck
