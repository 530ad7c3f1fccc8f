#include "frontends/commands/declaration/project.hpp"

#include <algorithm>
#include <filesystem>

#include "frontends/commands/declaration/config.hpp"
#include "frontends/commands/declaration/project_job.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

bool is_among(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool caller_gave(const Options& options, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      options.all(), [&](const Option& option) { return option.is_from_caller() && is_among(option.name, names); });
}

bool caller_gave(const Options& options, Option::Group group) {
  return std::ranges::any_of(options.all(),
                             [&](const Option& option) { return option.is_from_caller() && option.group == group; });
}

/// The policy and the accepted one, then the source of steps, then the rest.
int settling_order(const Setting& setting) {
  return setting.name == "policy" || setting.name == "accepted" ? 0
         : setting.name == "trace"                              ? 1
         : setting.name == "env"                                ? 2
                                                                : 3;
}

}  // namespace

bool is_project_file(const std::string& path) { return std::filesystem::path(path).filename() == kProjectFile; }

bool has_policy(const Options& options) {
  const auto is_policy = [](const Option& option) {
    return option.type == Option::Type::kProgramOrPolicy && !option.texts.empty() && !is_program_path(option.texts[0]);
  };
  return options.is_given("policy") || std::ranges::any_of(options.all(), is_policy);
}

bool has_trace(const Options& options) { return options.is_given("trace"); }

bool has_policy_and_trace(const Options& options) { return has_policy(options) && has_trace(options); }

bool has_policy_without_task(const Options& options) { return has_policy(options) && !options.is_given("env"); }

bool caller_gave_no_task(const Options& options) { return !caller_gave(options, {"env", "sample", "model"}); }

bool lacks_steps(const Options& options) {
  return has_policy(options) && !has_trace(options) && caller_gave_no_task(options);
}

bool may_fit_trees(const Options& options) { return !caller_gave(options, {"coverage", "conflict-rate"}); }

bool may_calibrate(const Options& options) {
  const auto asks_for_trees = [](const Option& option) {
    return option.is_from_caller() && option.texts == std::vector<std::string>{"trees"};
  };
  return !caller_gave(options, Option::Group::kTrees) && !caller_gave(options, {"conflict-rate"}) &&
         std::ranges::none_of(options.all(), asks_for_trees);
}

bool may_calibrate_for_conflicts(const Options& options) { return may_calibrate(options) && may_fit_trees(options); }

std::optional<Assumption> borrowed_filter(Options& options) {
  const Option* where = options.find("where");
  const Option* trace = options.find("trace");
  // A job that takes the whole project is meant to be filtered as that says.
  if (options.find("accepted") != nullptr || where == nullptr || !where->config_line || trace == nullptr ||
      trace->config_line)
    return std::nullopt;
  const auto is_of_project = [](const std::string& path) {
    std::error_code ignored;
    return std::ranges::any_of(load_config(kProjectFile), [&](const Setting& setting) {
      return is_among(setting.name, {"trace", "test"}) &&
             std::ranges::any_of(setting.values, [&](const Setting::Value& value) {
               return std::filesystem::equivalent(value.text, path, ignored);
             });
    });
  };
  if (std::ranges::all_of(trace->texts, is_of_project)) return std::nullopt;
  return Assumption{
      Assumption::Kind::kFilter, "--where",
      fmt::format("{}:{}: this filter is for the project's own log, and leaves out steps of {} too; confirm it "
                  "with --where {}, or keep every step with --where true",
                  kProjectFile, *where->config_line, printable(abridge(trace->texts, 2)),
                  shell_word(join(where->texts, ") and (").insert(0, where->texts.size() > 1 ? "(" : "") +
                             (where->texts.size() > 1 ? ")" : "")))};
}

std::vector<std::string> apply_project(const std::string& path, Options& options) {
  std::vector<std::string> keys = project_keys()->options().names();
  keys.emplace_back("threads");
  keys.emplace_back("neurons");
  std::vector<Setting> settings = load_config(path);
  std::ranges::stable_sort(settings, {}, settling_order);

  std::vector<std::string> applied;
  for (const Setting& setting : settings) {
    if (std::ranges::count(keys, setting.name) == 0)
      refuse("{}: unknown key {}{}", setting.place, quote(setting.key), suggestion(setting.name, keys));
    const auto option = std::ranges::find(options.all(), setting.name, &Option::project_key);
    if (option == options.all().end() || (option->takes_project_key != nullptr && !option->takes_project_key(options)))
      continue;
    if (apply_setting(setting, path, *option)) applied.push_back(setting.name);
  }
  return applied;
}

}  // namespace lpcheck
