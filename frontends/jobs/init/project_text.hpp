#pragma once

#include <optional>
#include <string>

#include "frontends/inputs/binder.hpp"
#include "frontends/inputs/logs/log_survey.hpp"
#include "frontends/jobs/declaration/options.hpp"

namespace lpcheck {

/// A first `lpcheck.toml`: the options that were given, the states that were bound, and a method and gates that suit
/// the amount of data. `ranges` are those that were taken from the log.
std::string project_text(const Options& given, const BoundInputs& inputs, const Box& ranges, const LogSurvey& log);

}  // namespace lpcheck
