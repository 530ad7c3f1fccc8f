#include <ci_recipes.hpp>
#include <filesystem>

#include "frontends/formats/stored/specification_file.hpp"
#include "frontends/inputs/bound_requirements.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/jobs/declaration/log_options.hpp"
#include "frontends/jobs/declaration/project.hpp"
#include "frontends/jobs/init/project_text.hpp"
#include "frontends/render/binding.hpp"
#include "frontends/render/json_values.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

struct StartedProject {
  std::vector<std::string> files;
  Binding binding;
};

bool is_taken(const std::string& path) { return std::filesystem::exists(std::filesystem::symlink_status(path)); }

/// The log's extent, for the states to which the requirements give no range.
Box missing_ranges(const ProgramFile& requirements, const BoundInputs& inputs, const Trace& trace) {
  const Program& program = requirements.program;
  const auto is_of_step = [](const Requirement& each) { return !each.timing; };
  if (std::ranges::none_of(read_requirements(program, requirements.name), is_of_step)) return {};
  std::vector<std::string> unbounded = inputs.states;
  std::erase_if(unbounded, [&](const std::string& name) { return program.ranges().side(name).length().has_value(); });
  if (unbounded.empty()) return {};
  // A premise that bounds a state keeps its own range, and a box would narrow it.
  for (const Requirement& each : read_requirements(program, requirements.name)) {
    if (!is_of_step(each)) continue;
    const Box stated =
        stated_ranges(resolve(each, each.variables(), program, requirements.name, "--program").premise, {}, {});
    std::erase_if(unbounded, [&](const std::string& name) { return stated.side(name).length().has_value(); });
  }
  return unbounded.empty() ? Box() : extent_in(trace, unbounded);
}

class InitJob : public Job {
 public:
  InitJob()
      : Job({"init", "Write lpcheck.toml and a CI recipe for a policy and its log",
             "--policy policy.onnx --trace log.csv"}) {
    policy_.declare(options(), "A .policy or .onnx file").required();
    log_.declare(options(), policy_).required();
    options().add("ci", "SYSTEM", system_, "The CI system to write a recipe for").one_of({"github", "gitlab", "none"});
  }

 private:
  JobResult run(const Console& /*console*/) override {
    if (is_taken(kProjectFile)) refuse("{} is already there; edit it, or move it away first", kProjectFile);
    for (const Option& option : options().all()) {
      const bool is_stored = !option.texts.empty() && std::ranges::count(option.texts, "-") == 0;
      if (option.names_an_input() && option.is_given && !is_stored && option.name != "trace")
        refuse("{} must be a file, since {} is to name it", option.flag(), kProjectFile);
    }
    if (!log_.trace.tables.empty() || std::ranges::count(log_.trace.files.paths, "-") > 0)
      refuse("--trace must be a file, since {} is to name it", kProjectFile);
    // A trace that Python gives is no text.
    options().find("trace")->texts = log_.trace.files.paths;

    const NetworkRequest network = policy_.load().value();
    std::optional<Specification> specification;
    if (log_.requirements) specification = load_specification(*log_.requirements);
    const ProgramFile* requirements = specification ? std::get_if<ProgramFile>(&*specification) : nullptr;
    const Trace trace = open_trace(log_.trace, Program(), Passes::kSeveral).trace;
    const BoundInputs inputs = bind_policy(network, {requirements, &trace});
    trace.require(inputs.states);
    if (!log_.test.empty()) open_trace(log_.test_source(), Program(), Passes::kOne).trace.require(inputs.states);
    const Box ranges = requirements != nullptr && !network.box ? missing_ranges(*requirements, inputs, trace) : Box();
    const std::string text = project_text(options(), inputs, ranges, LogSurvey::of_episodes(trace));

    const auto started = std::make_shared<StartedProject>(StartedProject{{kProjectFile}, inputs.binding});
    std::vector<std::string> warnings = inputs.binding.warnings();
    write_file(kProjectFile, text);
    if (system_ != "none") write_recipe(*started, warnings);
    const auto to_text = [](const StartedProject& project) {
      return fmt::format("Wrote {}\n{}\nNext\n  lpcheck run\n", join(project.files, " and "),
                         binding_text(project.binding));
    };
    const auto to_json = [](const StartedProject& project) {
      return Json{{"files", project.files}, {"binding", binding_json(project.binding)}};
    };
    JobResult result = described(started, to_text, to_json);
    result.warnings = std::move(warnings);
    return result;
  }

  void write_recipe(StartedProject& project, std::vector<std::string>& warnings) const {
    std::string path = system_ == "github" ? ".github/workflows/lpcheck.yml" : ".gitlab-ci.yml";
    if (system_ == "gitlab" && is_taken(path)) {
      path = ".gitlab-ci.lpcheck.yml";
      warnings.push_back(fmt::format("add \"include: {}\" to your .gitlab-ci.yml", path));
    }
    if (is_taken(path)) {
      warnings.push_back(path + " is already there, and was left as it is");
      return;
    }
    if (system_ == "github") make_directory(".github/workflows");
    write_file(path, system_ == "github" ? assets::github_yml : assets::gitlab_yml);
    project.files.push_back(path);
  }

  PolicyOption policy_;
  LogOptions log_;
  std::string system_ = "github";
};

}  // namespace

std::unique_ptr<Job> init_job() { return std::make_unique<InitJob>(); }

}  // namespace lpcheck
