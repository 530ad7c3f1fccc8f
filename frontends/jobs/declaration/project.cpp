#include "frontends/jobs/declaration/project.hpp"

#include <algorithm>
#include <filesystem>

#include "frontends/jobs/declaration/config.hpp"
#include "frontends/jobs/registry.hpp"
#include "lib/support/error.hpp"
#include "solver/check/gates.hpp"

namespace lpcheck {
namespace {

bool is_among(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool is_tree_option(const std::string& name) {
  return is_among(name, {"max-depth", "min-leaf", "ccp-alpha", "relative-alpha"});
}

bool is_coverage_option(const std::string& name) {
  return is_among(name, {"coverage", "conflict-rate", "shape", "blocks"});
}

/// Which of a project's keys one command takes. The policy and the log are settled first, since others go with them.
class ProjectLoan {
 public:
  ProjectLoan(const std::string& command, const Options& options)
      : command_(command),
        options_(options),
        had_other_steps_(has_other_steps() && !options.is_given("trace")),
        had_coverage_(options.is_given("coverage") || options.is_given("conflict-rate")),
        had_conflict_rate_(options.is_given("conflict-rate")),
        had_trees_(std::ranges::any_of(
            options.all(), [](const Option& option) { return option.is_given && is_tree_option(option.name); })) {}

  /// The name of the command's option for a key; empty if it takes none.
  [[nodiscard]] std::string option_for(const std::string& key) const {
    // A flag that chooses one method overrides the keys of the other.
    if ((had_trees_ && is_coverage_option(key)) || (had_coverage_ && is_tree_option(key))) return "";
    if (had_coverage_ && (key == "conflict-rate" || (had_conflict_rate_ && is_coverage_option(key)))) return "";
    if (command_ == "verify" && key == "requirements") return "spec";
    if (command_ == "repair" && key == "requirements") return "require";
    return command_ == "run" || command_ == "accept" ? (takes_for_run(key) ? key : "") : takes(key) ? key : "";
  }

 private:
  /// Steps come from an environment, or from samples, if the caller says so.
  [[nodiscard]] bool has_other_steps() const {
    return options_.is_given("env") || options_.is_given("sample") || options_.is_given("model");
  }

  [[nodiscard]] bool takes_for_run(const std::string& key) const {
    if (key == "env" || key == "episodes") return key == "env" || !options_.is_given("trace");
    return !had_other_steps_ ||
           !(is_among(key, {"trace", "test", "state", "observation", "action-columns"}) || is_reading_option(key));
  }

  [[nodiscard]] bool has_policy() const {
    const auto is_policy = [](const Option& option) {
      return option.type == Option::Type::kProgramOrPolicy && !option.texts.empty() &&
             !is_program_path(option.texts[0]);
    };
    return options_.is_given("policy") || std::ranges::any_of(options_.all(), is_policy);
  }

  /// Others take a trace with responses, which the project's log need not be.
  [[nodiscard]] bool reads_plain_log() const {
    return is_among(command_, {"record", "verify", "ablate", "repair", "distill", "diff"}) && has_policy();
  }

  [[nodiscard]] bool takes(const std::string& key) const {
    const bool fits_rules = is_among(command_, {"extract", "sweep"});
    const bool checks = is_among(command_, {"check", "report"});
    const bool has_trace = options_.is_given("trace");
    // To query, explain and report, a policy is another question.
    if (key == "policy")
      return is_among(command_, {"record", "verify", "certify", "monitor", "ablate", "repair", "distill"});
    if (key == "trace") return reads_plain_log() && !has_other_steps();
    if (key == "env")
      return is_among(command_, {"record", "ablate", "repair", "distill"}) && !has_trace && !has_other_steps();
    if (is_among(key, {"state", "observation"})) return fits_rules || (has_policy() && !options_.is_given("env"));
    if (is_binding_option(key)) return has_policy();
    if (key == "action-columns") return has_policy() && has_trace;
    if (key == "box") return is_among(command_, {"verify", "certify", "repair"});
    if (key == "min-return" && is_among(command_, {"repair", "distill"})) return true;
    if (key == "max-conflict-rate" && command_ == "repair") return true;
    if (is_among(key, {"where", "drop-missing", "decimal"})) return has_trace;
    if (key == "max-dropped-share") return has_trace || checks;
    if (is_reading_option(key)) return has_trace && (reads_plain_log() || command_ == "monitor");
    if (is_gate_option(key)) return checks;
    if (key == "neurons" || is_tree_option(key)) return fits_rules;
    if (is_coverage_option(key)) return command_ == "extract";
    return key == "threads" || (checks && is_among(key, {"timeout", "engine", "top"}));
  }

  const std::string& command_;
  const Options& options_;
  /// What the caller gave.
  bool had_other_steps_;
  bool had_coverage_;
  bool had_conflict_rate_;
  bool had_trees_;
};

/// The policy, then the source of steps, then the rest.
int settling_order(const Setting& setting) {
  return setting.name == "policy" ? 0 : setting.name == "trace" ? 1 : setting.name == "env" ? 2 : 3;
}

}  // namespace

bool is_project_file(const std::string& path) { return std::filesystem::path(path).filename() == kProjectFile; }

bool is_binding_option(const std::string& name) {
  return is_among(name, {"state", "observation", "layer", "action", "action-scale", "inputs", "memory", "no-batch"});
}

bool is_reading_option(const std::string& name) {
  return is_among(name, {"drop-missing", "decimal", "hold", "episode-flags", "time-axis", "steps-at", "episode-column",
                         "last-episode", "max-age"});
}

bool is_gate_option(const std::string& name) {
  return name == "baseline" || name == "allow" || std::ranges::count(all_gates(), name, &Gate::name) > 0;
}

std::optional<Assumption> borrowed_filter(const std::string& command, Options& options) {
  const Option* where = options.find("where");
  const Option* trace = options.find("trace");
  if (command == "run" || command == "accept" || where == nullptr || !where->config_line || trace == nullptr ||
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

std::vector<std::string> apply_project(const std::string& path, const std::string& command, Options& options) {
  std::vector<std::string> keys = make_job("run")->options().names();
  std::erase(keys, "config");
  keys.emplace_back("neurons");
  std::vector<Setting> settings = load_config(path);
  std::ranges::stable_sort(settings, {}, settling_order);
  const ProjectLoan loan(command, options);
  std::vector<std::string> applied;
  for (const Setting& setting : settings) {
    if (std::ranges::count(keys, setting.name) == 0)
      refuse("{}: unknown key {}{}", setting.place, quote(setting.key), suggestion(setting.name, keys));
    Option* option = options.find(loan.option_for(setting.name));
    if (option != nullptr && apply_setting(setting, path, *option)) applied.push_back(setting.name);
  }
  return applied;
}

}  // namespace lpcheck
