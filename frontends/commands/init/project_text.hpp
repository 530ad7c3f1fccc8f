#pragma once

#include <optional>
#include <string>

#include "frontends/binding/binder.hpp"
#include "frontends/binding/logs/log_survey.hpp"
#include "frontends/commands/declaration/options.hpp"
#include "frontends/workflows/extract.hpp"

namespace lpcheck {

/// A method that suits the amount of data. `has_test` says that none of the log will be held out.
FittingMethod method_for(const LogSurvey& log, bool has_test, std::size_t states);

/// A first `lpcheck.toml`: the options that were given, the states that were bound, the method and gates for it.
/// `ranges` are those that were taken from the log. Without a log, `inputs` is null and `run` chooses the method.
std::string project_text(const Options& given, const BoundInputs* inputs, const Box& ranges,
                         const FittingMethod& method);

}  // namespace lpcheck
