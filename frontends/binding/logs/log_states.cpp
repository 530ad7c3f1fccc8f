#include "frontends/binding/logs/log_states.hpp"

#include <algorithm>
#include <set>

#include "frontends/binding/logs/log_evidence.hpp"
#include "frontends/formats/traces/episode_flags.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// As `q[*]` and 3 for `q[3]`; nothing for a name that does not end in a number.
std::optional<std::pair<std::string, std::size_t>> pattern_and_number(std::string_view name) {
  constexpr std::size_t kMostDigits = 9;
  const std::string closing = name.ends_with(']') ? "]" : "";
  name.remove_suffix(closing.size());
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  if (digits == name.size() || name.size() - digits > kMostDigits) return std::nullopt;
  return std::pair(std::string(name.substr(0, digits)) + '*' + closing, std::stoul(std::string(name.substr(digits))));
}

std::string pattern_of(const std::string& name) {
  const auto parts = pattern_and_number(name);
  return lower_case(parts ? parts->first : name);
}

/// Sets of columns that could be the network's input, likeliest first.
std::vector<std::vector<std::string>> state_guesses(std::vector<LogSurvey::Column> columns, std::size_t inputs) {
  // `record` writes the states first, and passes other columns on after the responses.
  std::vector<std::string> before_responses;
  for (const LogSurvey::Column& column : columns) {
    if (is_response_column(column.name)) break;
    if (!is_bookkeeping_column(column.name)) before_responses.push_back(column.name);
  }
  const bool is_recorded = std::ranges::any_of(columns, is_response_column, &LogSurvey::Column::name);
  std::erase_if(columns, [](const LogSurvey::Column& column) { return !may_be_state(column); });
  std::vector<std::string> all;
  std::vector<std::string> without_flags;
  for (const LogSurvey::Column& column : columns) {
    all.push_back(column.name);
    if (!column.is_flag) without_flags.push_back(column.name);
  }
  std::vector<std::vector<std::string>> vectors;
  std::vector<std::vector<std::string>> guesses{all};
  for (const ColumnSeries& series : column_series(columns)) {
    if (series.size != inputs) continue;
    const std::span names = std::span(all).subspan(series.first, series.size);
    vectors.emplace_back(names.begin(), names.end());
    const std::string pattern = lower_case(series.pattern);
    if (pattern.starts_with("obs") || pattern.starts_with("/obs")) guesses.push_back(vectors.back());
  }
  if (vectors.size() == 1) guesses.push_back(vectors.front());
  guesses.push_back(without_flags);
  if (is_recorded) guesses.insert(guesses.begin() + 1, before_responses);
  return guesses;
}

}  // namespace

std::vector<ColumnSeries> column_series(const std::vector<LogSurvey::Column>& columns) {
  std::vector<ColumnSeries> all;
  std::optional<std::pair<std::string, std::size_t>> last;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const auto parts = columns[c].is_text ? std::nullopt : pattern_and_number(columns[c].name);
    if (parts && last && parts->first == last->first && parts->second == last->second + 1) {
      all.back().pattern = parts->first;
      ++all.back().size;
    } else {
      all.push_back({c, 1, columns[c].name});
    }
    last = parts;
  }
  return all;
}

bool is_response_column(const std::string& name) { return pattern_of(name) == "z*"; }

bool may_be_state(const LogSurvey::Column& column) {
  static const std::set<std::string> kOthers{"", "z*", "index", "env", "env_id", "task_index", "unnamed: *"};
  return !column.is_text && !kOthers.contains(pattern_of(column.name)) && !is_scalar_column(column.name) &&
         !is_time_column(column.name) && !is_action_column(column.name) && !stored_kind(column.name) &&
         !lower_case(column.name).starts_with("next_obs");
}

std::vector<std::string> likely_states(const Trace& trace, std::size_t inputs) {
  const auto guesses = state_guesses(LogSurvey::of(trace).columns, inputs);
  const auto fitting = std::ranges::find(guesses, inputs, &std::vector<std::string>::size);
  // If none fits, inputs may still find their states by name.
  return fitting == guesses.end() ? guesses.front() : *fitting;
}

std::string patterns_for(const std::vector<std::string>& states, const Trace& trace) {
  std::vector<LogSurvey::Column> columns;
  for (const std::string& name : states) columns.push_back({name});
  std::vector<std::string> patterns;
  for (const ColumnSeries& series : column_series(columns)) patterns.push_back(series.pattern);
  const std::string brief = join(patterns, ",");
  return trace.match(brief, "--state") == states ? brief : literal_list(states);
}

}  // namespace lpcheck
