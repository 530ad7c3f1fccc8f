#include "frontends/commands/declaration/project_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "frontends/commands/declaration/project.hpp"
#include "frontends/formats/stored/baseline_file.hpp"
#include "frontends/workflows/accepted_folder.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool is_about_log(const Option& option) {
  constexpr std::array kNames{"trace", "test", "state", "observation", "action-columns"};
  return option.group == Option::Group::kReading || std::ranges::count(kNames, option.name) > 0;
}

std::string accepted_folder_of(const Options& options) {
  const auto text_of = [&](std::string_view name) {
    const auto option = std::ranges::find(options.all(), name, &Option::name);
    return option == options.all().end() || option->texts.empty() ? std::string() : option->texts.front();
  };
  if (options.is_given("accepted")) return text_of("accepted");
  return std::filesystem::path(text_of("config")).parent_path() / kUsualAcceptedFolder;
}

/// A caller who names a task, and no log, wants that task's steps. But once a policy is accepted, the task is only more
/// evidence, or it would hide a change in how the project feeds its policy.
bool uses_log(const Options& options) {
  return has_trace(options) || caller_gave_no_task(options) || holds_accepted(accepted_folder_of(options));
}

class ProjectKeys : private OutputFolder, public ProjectJob {
 public:
  ProjectKeys() : ProjectJob({}, &directory) {}

 private:
  JobResult run(const Console& /*console*/) override { throw SelfCheckError("a project's keys are no job"); }
};

}  // namespace

std::unique_ptr<Job> project_keys() { return std::make_unique<ProjectKeys>(); }

ProjectJob::ProjectJob(Description description, std::optional<std::string>* output) : GatedJob(std::move(description)) {
  driven_.declare(options());
  // A project's file may give these two.
  options().find("policy")->required(Option::Need::kOnCommandLine);
  if (output != nullptr)
    add_output(options(), "DIR", *output, "Where to write the program, the measures and the report")
        .required(Option::Need::kOnCommandLine);
  logs_.declare(options(), driven_.policy);
  options()
      .add("accepted", "DIR", accepted_, "The folder of the accepted policy (default: in a project, accepted)")
      .as(Option::Type::kPath);
  add_return_tolerance(options(), tolerance_);
  add_tree_options(options(), extraction_);
  add_gate_options();
  coverage_.declare(options());
  for (Option& option : options().all()) {
    if (option.group != Option::Group::kCalibration) option.from_project(is_about_log(option) ? uses_log : nullptr);
  }
  options().from_project(Option::Group::kTrees, may_fit_trees);
  options().find("episodes")->from_project([](const Options& given) { return !has_trace(given); });
}

bool ProjectJob::has_reference() const { return accepted_ || (config() && is_project_file(*config())); }

std::string ProjectJob::accepted_folder() const {
  return accepted_.value_or(
      (std::filesystem::path(config().value_or("")).parent_path() / kUsualAcceptedFolder).string());
}

void ProjectJob::validate() const {
  const bool has_log = logs_.trace.given();
  if (logs_.requirements && std::ranges::count(logs_.trace.files.paths, "-") > 0)
    refuse("--requirements reads the trace too, so that must be a file");
  if (options().is_given("box") && !logs_.requirements) refuse("--box gives the ranges of --requirements");
  if (!options().is_given("policy")) refuse("--policy is required");
  const bool judges_in_task = has_reference() || description().name == "accept";
  if (tolerance_ && !judges_in_task)
    refuse("--max-return-loss is a share of the accepted policy's return, so it needs --accepted");
  for (const Option& option : options().all()) {
    const std::string& name = option.name;
    const bool is_for_task = name == "env" || name == "model" || name == "conditions" || name == "seed";
    if (option.is_given && has_log && (name == "episodes" || (is_for_task && !judges_in_task)))
      refuse("--{} is for an environment, and --trace takes the place of one", name);
    if (option.is_given && is_about_log(option) && !has_log && name != "state") refuse("--{} goes with --trace", name);
  }
}

Project ProjectJob::project(const Console& console) const {
  validate();
  Project made{.network = driven_.policy.load_for(driven_.environment).value(),
               .trace = logs_.trace,
               .plan = driven_.plan,
               .tolerance = tolerance_.value_or(kToleratedLoss)};
  made.method = coverage_.method(options(), extraction_);
  made.check = gated_request();
  made.method.trees.validate();
  if (!logs_.test.empty()) made.test = logs_.test_source();
  if (logs_.requirements) made.specification = load_specification(*logs_.requirements);
  if (made.check.baseline) std::ignore = load_baseline(*made.check.baseline);
  const PolicyFile& file = made.network.policy;
  if (!logs_.trace.given() && !driven_.environment.named && file.policy.environment.empty()) {
    refuse("{}: the file does not say its environment; give --env ({}), or a log of its states with --trace", file.name,
           abridge(task_names()));
  }
  if (driven_.environment.named || !logs_.trace.given()) made.simulator = driven_.task_for(made.network);
  if (logs_.trace.given()) return made;
  const Task& task = made.simulator.value();
  require_own_states(made.network, task);
  const bool fits_trees =
      !made.method.calibration && !(made.method.follows_width && file.binding.neurons > kWidestLayerForTrees);
  if (fits_trees && task.ccp_alpha && !options().is_given("ccp-alpha")) {
    made.method.trees.tree.alpha = *task.ccp_alpha;
    if (console.note) console.note(fmt::format("--ccp-alpha is {}, the paper's for {}", *task.ccp_alpha, task.name));
  }
  return made;
}

}  // namespace lpcheck
