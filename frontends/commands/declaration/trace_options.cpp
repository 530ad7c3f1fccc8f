// The options on how a log is read.

#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void narrow(TraceSource& source, const std::string& formula) {
  source.where = source.where ? fmt::format("({}) and ({})", *source.where, formula) : formula;
}

}  // namespace

Option& add_trace(Options& options, TraceSource& source, std::string help, Sharded sharded) {
  const auto set = [&options, &source, sharded](const Argument& value) {
    if (const auto* path = std::get_if<std::string>(&value)) {
      if (!source.tables.empty() || source.shard_count > 0) refuse("files cannot be added to a trace in memory");
      return source.files.paths.push_back(*path);
    }
    TraceSource given = std::get<TraceSource>(value);
    if (source.given()) refuse("--trace: give several files as one trace");
    if (given.shard_count > 0 && sharded == Sharded::kRefused)
      refuse("only extract, check and metrics take a trace of shards");
    // Its own filter then overrides a configuration file's, as a flag does.
    if (given.where) options.find("where")->is_given = true;
    if (source.where) narrow(given, *source.where);
    given.files.drop_missing = given.files.drop_missing || source.files.drop_missing;
    const auto keep_set = [&](auto... member) {
      ((given.files.*member = source.files.*member ? source.files.*member : given.files.*member), ...);
    };
    keep_set(&TraceFiles::decimal_mark, &TraceFiles::hold, &TraceFiles::episode_flags, &TraceFiles::time_axis,
             &TraceFiles::steps_at, &TraceFiles::episode_column, &TraceFiles::max_age, &TraceFiles::max_dropped_share,
             &TraceFiles::last_episode);
    source = std::move(given);
  };
  Option& trace =
      options.add({"trace", "TRACE", std::move(help) + "; several files or a glob are one trace, - is standard input",
                   Option::Type::kTrace, set});
  add_where(options, source);
  options.flag("drop-missing", source.files.drop_missing, "Leave out rows with an empty or NaN value in a used column");
  options.add("max-dropped-share", "R", source.files.max_dropped_share,
              "The share of the rows that may be left out of a pass (default: 0.1)");
  options
      .add_text("decimal", "MARK", "The trace's decimal mark, where numbers such as 1,234 are ambiguous",
                [&source](const std::string& mark) { source.files.decimal_mark = mark == "comma" ? ',' : '.'; })
      .one_of({"point", "comma"});
  options
      .add("hold", "COLS", source.files.hold,
           "Fill these columns' gaps with their last value, for topics logged at different rates")
      .as(Option::Type::kList);
  options.add("max-age", "STEPS", source.files.max_age,
              "Hold a value for at most so many steps; after that it is missing");
  options.add("episode-column", "NAME", source.files.episode_column,
              "The column that labels the episodes, or none (default: episode, eps_id and the like)");
  options
      .add("last-episode", "STATE", source.files.last_episode,
           "Whether the log's last episode ran to its end, and so has a return")
      .one_of({"whole", "cut"});
  options
      .add("episode-flags", "COLS", source.files.episode_flags,
           "The columns that mark episodes' ends or starts, or none (default: done, truncated and the like)")
      .as(Option::Type::kList);
  const auto set_time_axis = [&source](const std::string& axis) {
    if (axis != "0" && axis != "1") refuse("--time-axis is 0 or 1, not {}", quote(axis));
    source.files.time_axis = axis == "0" ? 0 : 1;
  };
  options.add_text("time-axis", "AXIS", "Which axis of the arrays is time: 0 or 1", set_time_axis)
      .as(Option::Type::kNumber);
  options.add("steps-at", "TOPIC", source.files.steps_at,
              "In a ROS bag, make a step of each message of this topic; the others hold their last value");
  options.group_from("drop-missing", Option::Group::kReading);
  // The rest are about the layout of the project's own log, which a trace with responses need not have.
  for (const char* name : {"where", "drop-missing", "max-dropped-share", "decimal"})
    options.find(name)->from_project(has_trace);
  return trace.repeated();
}

void add_where(Options& options, TraceSource& source) {
  options
      .add_text("where", "FORMULA", "Use only the steps that satisfy this, such as 'step >= 50'; may repeat",
                [&source](const std::string& formula) { narrow(source, formula); })
      .repeated();
}

void take_projects_log(Options& options) {
  options.find("trace")->from_project(lacks_steps);
  for (Option& option : options.all()) {
    if (option.group == Option::Group::kReading && option.project_key.empty())
      option.from_project(has_policy_and_trace);
  }
}

}  // namespace lpcheck
