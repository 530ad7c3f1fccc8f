#pragma once

#include <string>
#include <vector>

#include "frontends/binding/logs/log_survey.hpp"

namespace lpcheck {

/// Neighbouring columns that differ only in a number that counts up, as z0 to z127 or q[0] to q[11] do; or one column.
struct ColumnSeries {
  std::size_t first = 0;
  std::size_t size = 1;
  /// Their names with `*` for the number, or the one column's name.
  std::string pattern;
};
std::vector<ColumnSeries> column_series(const std::vector<LogSurvey::Column>& columns);

/// Whether it is z0, z1 or the like.
bool is_response_column(const std::string& name);
/// Whether it could be a state: it holds numbers, and is no response, action, time, reward or counter by its name.
bool may_be_state(const LogSurvey::Column& column);

/// The columns that likeliest feed a network of so many inputs. If none fit, all that could be states.
std::vector<std::string> likely_states(const Trace& trace, std::size_t inputs);
/// The states as `--state` takes them, with a pattern for each series of columns that they have whole.
std::string patterns_for(const std::vector<std::string>& states, const Trace& trace);

}  // namespace lpcheck
