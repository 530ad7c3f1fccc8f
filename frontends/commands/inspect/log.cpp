// What inspect says of a log.
#include <algorithm>

#include "frontends/binding/logs/log_states.hpp"
#include "frontends/commands/inspect/inspect.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "lib/metrics/bootstrap.hpp"

namespace lpcheck {
namespace {

/// Neighbouring columns that share a row of the table.
struct ColumnGroup {
  std::size_t first = 0;
  std::size_t size = 1;
};

/// `q_` of `q_FL_hip`, and `/joints/position/` of `/joints/position/hip`; empty for a name without such parts.
std::string family_of(const LogSurvey::Column& column) {
  const std::size_t slash = column.name.rfind('/');
  const std::size_t end = slash != std::string::npos && slash > 0 ? slash : column.name.find_first_of("_.");
  return column.is_text || end == std::string::npos ? "" : column.name.substr(0, end + 1);
}

std::vector<ColumnGroup> column_groups(const std::vector<LogSurvey::Column>& columns, bool verbose) {
  constexpr std::size_t kFewColumns = 12;
  std::vector<ColumnGroup> groups;
  if (verbose || columns.size() <= kFewColumns) {
    for (std::size_t c = 0; c < columns.size(); ++c) groups.push_back({c});
    return groups;
  }
  std::string last_family;
  for (const ColumnSeries& series : column_series(columns)) {
    const std::string family = series.size == 1 ? family_of(columns[series.first]) : "";
    if (family.empty() || family != last_family) groups.push_back({series.first, 0});
    groups.back().size += series.size;
    last_family = family;
  }
  return groups;
}

std::vector<std::string> group_row(std::span<const LogSurvey::Column> columns) {
  LogSurvey::Column all = columns.front();
  for (const LogSurvey::Column& column : columns.subspan(1)) {
    all.missing += column.missing;
    all.low = std::min(all.low, column.low);
    all.high = std::max(all.high, column.high);
    all.is_flag = all.is_flag && column.is_flag;
  }
  if (columns.size() > 1) all.name += fmt::format(" ... {} ({})", columns.back().name, columns.size());
  std::string values = fmt::format("{:.4g} to {:.4g}", all.low, all.high);
  if (all.is_flag) values = "0 or 1";
  if (all.low == all.high) values = fmt::format("always {:.4g}", all.low);
  if (all.low > all.high) values = all.is_text ? "text" : "none";
  return {all.name.empty() ? "(no name)" : printable(all.name), values,
          all.missing > 0 ? with_commas(all.missing) + " missing" : ""};
}

std::string columns_text(const LogSurvey& survey, bool verbose) {
  constexpr std::size_t kMostRows = 24;
  const std::vector<ColumnGroup> groups = column_groups(survey.columns, verbose);
  TextTable table("llr");
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (g == kMostRows && !verbose) {
      table.add({fmt::format("and {} more; see --verbose", with_commas(survey.columns.size() - groups[g].first))});
      break;
    }
    table.add(group_row(std::span(survey.columns).subspan(groups[g].first, groups[g].size)));
  }
  return "\nColumns\n" + table.text();
}

std::string episodes_text(const LogSurvey& survey) {
  if (!survey.has_episodes || survey.episodes.empty())
    return "none are marked, by labels or by flags such as done (see --episode-column, --episode-flags)";
  const auto [shortest, longest] = std::ranges::minmax(survey.episodes, {}, &LogSurvey::Episode::rows);
  return fmt::format("{} of {}{}", with_commas(survey.episodes.size()),
                     shortest.rows == longest.rows ? "" : with_commas(shortest.rows) + " to ",
                     counted(longest.rows, "row"));
}

/// As gates would find it; nothing if there is none.
std::optional<double> return_of_log(const Trace& trace, LogSurvey& survey) {
  if (!survey.has_episodes || survey.episodes.empty() || !trace.has(kRewardColumn) || !survey.gaps.empty())
    return std::nullopt;
  const auto reward = std::ranges::find(survey.columns, kRewardColumn,
                                        [](const LogSurvey::Column& column) { return lower_case(column.name); });
  if (reward == survey.columns.end() || reward->low > reward->high) return std::nullopt;
  const ScanSummary scan =
      trace.dropping_missing().scan({.returns = true}, [](Batch& /*batch*/) { return std::function<void()>(); });
  if (!scan.no_returns.empty()) {
    survey.gaps.push_back(scan.no_returns + ", so there is no return.");
    return std::nullopt;
  }
  std::ranges::copy(scan.return_assumptions, std::back_inserter(survey.assumptions));
  std::vector<double> returns;
  for (const Episode& episode : scan.episodes) returns.push_back(episode.total_reward);
  return mean_of(returns, std::nullopt).value;
}

/// The columns that could be states, as `--state` takes them. A glob stands for a series if it picks no other column.
std::string likely_states(const LogSurvey& survey, const Trace& trace) {
  std::vector<std::string> items;
  for (const ColumnSeries& series : column_series(survey.columns)) {
    const std::span columns = std::span(survey.columns).subspan(series.first, series.size);
    if (!may_be_state(columns.front()) || (series.size == 1 && columns.front().is_flag)) continue;
    const bool is_plain = series.pattern.find_first_of(",\"?\\") == std::string::npos;
    if (series.size > 2 && is_plain && trace.match(series.pattern, "").size() == series.size) {
      items.push_back(series.pattern);
      continue;
    }
    for (const LogSurvey::Column& column : columns) items.push_back(literal_list({column.name}));
  }
  return items.empty() ? "COLS" : shell_word(join(items, ","));
}

std::string next_for_log(const LogSurvey& survey, const Trace& trace, std::string argument) {
  const auto lacks_values = [](const LogSurvey::Column& column) {
    return column.missing > 0 && (may_be_state(column) || is_response_column(column.name));
  };
  if (!trace.drops_missing() && (survey.has_damage || std::ranges::any_of(survey.columns, lacks_values)))
    argument += " --drop-missing";
  if (std::ranges::none_of(survey.columns, is_response_column, &LogSurvey::Column::name))
    return "lpcheck init --policy POLICY --trace " + argument;
  return fmt::format("lpcheck extract {} --state {} --neurons 'z[0-9]*' -o policy.lp", argument,
                     likely_states(survey, trace));
}

Json survey_json(const LogSurvey& survey, std::optional<double> mean_return) {
  const auto column_json = [](const LogSurvey::Column& column) {
    const bool has_values = column.low <= column.high;
    return Json{{"name", column.name},
                {"type", column.is_text ? "text" : "number"},
                {"low", has_values ? Json(column.low) : Json()},
                {"high", has_values ? Json(column.high) : Json()},
                {"missing", column.is_text ? Json() : Json(column.missing)}};
  };
  Json episodes;
  if (survey.has_episodes && !survey.episodes.empty()) {
    const auto [shortest, longest] = std::ranges::minmax(survey.episodes, {}, &LogSurvey::Episode::rows);
    episodes = {{"count", survey.episodes.size()}, {"shortest", shortest.rows}, {"longest", longest.rows}};
  }
  Json clock;
  if (const auto& time = survey.clock)
    clock = {{"column", time->column}, {"mean_stride", time->mean_stride}, {"longest_stride", time->longest_stride}};
  return {{"file", survey.name},  {"rows", survey.rows},   {"columns", json::each(survey.columns, column_json)},
          {"episodes", episodes}, {"time", clock},         {"return", json::or_null(mean_return)},
          {"gaps", survey.gaps},  {"notes", survey.notes}, {"left_out", survey.left_out}};
}

}  // namespace

Inspection inspect_log(const TraceSource& source, const std::string& argument, bool verbose) {
  const Trace trace = open_trace(source, Program(), Passes::kSeveral).trace;
  LogSurvey survey = LogSurvey::of(trace);
  const std::optional<double> mean_return = return_of_log(trace, survey);
  AssumptionLog::note(survey.assumptions);

  TextTable table("ll");
  table.add({"episodes", episodes_text(survey)});
  if (mean_return) table.add({"return", fmt::format("{:.6g} on average", *mean_return)});
  if (const auto& clock = survey.clock) {
    const bool is_uneven = clock->longest_stride > 1.5 * clock->mean_stride;
    table.add(
        {"time",
         fmt::format("{} rises by {:.4g} a row{}", printable(clock->column), clock->mean_stride,
                     is_uneven ? fmt::format(", but by {:.4g} at {}", clock->longest_stride, clock->longest_at) : "")});
  }
  constexpr std::size_t kMostGaps = 5;
  for (std::size_t g = 0; g < survey.gaps.size() && (verbose || g < kMostGaps); ++g)
    table.add({g == 0 ? "gaps" : "", survey.gaps[g]});
  constexpr std::size_t kMostLeftOut = 8;
  const std::size_t listed = verbose ? survey.left_out.size() : std::min(survey.left_out.size(), kMostLeftOut);
  for (std::size_t part = 0; part < listed; ++part) table.add({part == 0 ? "left out" : "", survey.left_out[part]});
  if (listed < survey.left_out.size())
    table.add({"", fmt::format("and {} more; see --verbose", with_commas(survey.left_out.size() - listed))});
  std::vector<std::string> notes = survey.notes;
  if (!verbose) notes.resize(std::min(notes.size(), kMostGaps));
  return {"log",
          fmt::format("{}: a log of {} and {}\n{}{}{}", survey.name, counted(survey.rows, "row"),
                      counted(survey.columns.size(), "column"), table.text(), columns_text(survey, verbose),
                      notes_text(notes)),
          survey_json(survey, mean_return),
          {next_for_log(survey, trace, argument)}};
}

}  // namespace lpcheck
