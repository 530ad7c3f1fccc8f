#include <ci_recipes.hpp>
#include <filesystem>

#include "frontends/binding/bound_requirements.hpp"
#include "frontends/binding/robot/robot_binding.hpp"
#include "frontends/commands/declaration/log_options.hpp"
#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/init/project_text.hpp"
#include "frontends/commands/init/robot_text.hpp"
#include "frontends/formats/stored/specification_file.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/stored_path.hpp"
#include "frontends/report/acceptance.hpp"
#include "frontends/report/json_values.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

bool is_taken(const std::string& path) { return std::filesystem::exists(std::filesystem::symlink_status(path)); }

/// The log's extent, for the states to which the requirements give no range.
Box missing_ranges(const ProgramFile& requirements, const BoundInputs& inputs, const Trace& trace) {
  const Program& program = requirements.program;
  const auto is_of_step = [](const Requirement& each) { return !each.timing && !each.near; };
  if (std::ranges::none_of(read_requirements(program, requirements.name), is_of_step)) return {};
  std::vector<std::string> unbounded = inputs.states;
  std::erase_if(unbounded, [&](const std::string& name) { return program.ranges().side(name).length().has_value(); });
  if (unbounded.empty()) return {};
  // A premise that bounds a state keeps its own range, and a box would narrow it.
  const Definitions definitions(program, requirements.name, inputs.states, numbered_names("a", inputs.action_width()));
  for (const Requirement& written : read_requirements(program, requirements.name)) {
    if (!is_of_step(written)) continue;
    const Requirement each = written_out(written, definitions, requirements.name);
    const Box stated =
        stated_ranges(resolve(each, each.variables(), program, requirements.name, "--program").premise, {}, {});
    std::erase_if(unbounded, [&](const std::string& name) { return stated.side(name).length().has_value(); });
  }
  return unbounded.empty() ? Box() : extent_in(trace, unbounded);
}

class InitJob : public Job {
 public:
  InitJob()
      : Job({"init", "Accept a policy, and write lpcheck.toml and a CI recipe that gate later ones",
             "--policy policy.onnx --trace log.csv"}) {
    policy_.declare(options(), "A .policy or .onnx file").required();
    log_.declare(options(), policy_);
    add_environment(options(), environment_, "Where to judge later policies whose actions differ");
    add_model(options(), environment_.model).help =
        "Only draft a robot's .lp file for --env, from this MJCF file and the policy";
    options().add("ci", "SYSTEM", system_, "The CI system to write a recipe for").one_of({"github", "gitlab", "none"});
  }

 private:
  JobResult run(const Console& /*console*/) override {
    if (environment_.model) return draft_robot(*environment_.model);
    if (!log_.trace.given() && !environment_.named) refuse("give a log with --trace, a simulator with --env, or both");
    if (environment_.named && options().find("env")->texts.empty())
      refuse("--env must be a name or a file, since {} is to hold it", kProjectFile);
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

    Project project{.network = policy_.load_for(environment_).value(), .trace = log_.trace};
    if (!log_.test.empty()) project.test = log_.test_source();
    if (log_.requirements) project.specification = load_specification(*log_.requirements);
    if (environment_.named) project.simulator = open_environment(environment_, &project.network);
    const std::string text = plan(project);
    if (load_accepted(kUsualAcceptedFolder))
      refuse("the folder {} is already there; move it away first", kUsualAcceptedFolder);
    const auto accepted = std::make_shared<const AcceptResult>(accept(project, kUsualAcceptedFolder));
    JobResult result{document_of(accepted)};
    std::vector<std::string> files;
    if (accepted->status != Status::kFail) {
      write_file(kProjectFile, text);
      files = {kProjectFile};
      if (system_ != "none") write_recipe(files, result.warnings);
      // With an open assumption the project is still of use, since its file is where that is settled.
      result.judges = false;
      result.status = Status::kPass;
      result.text = [files, accepted, gate = result.text](TextStyle style) {
        const bool is_accepted = accepted->status == Status::kPass;
        return fmt::format("Wrote {}{}\n{}\nNext\n{}  lpcheck run\n", join(files, " and "),
                           is_accepted ? ", and accepted the policy in " + accepted->folder + '/' : "", gate(style),
                           is_accepted ? "" : "  settle the open assumptions in lpcheck.toml\n  lpcheck accept\n");
      };
    }
    result.json = [files, gate = result.json] {
      Json body{{"files", files}};
      body.update(gate());
      return body;
    };
    return result;
  }

  [[nodiscard]] JobResult draft_robot(const std::string& model_path) const {
    if (environment_.named || log_.trace.given())
      refuse("--model only drafts a robot's file; give that as --env once you have checked it");
    const std::string path = std::filesystem::path(model_path).filename().replace_extension(".lp");
    if (is_taken(path)) refuse("{} is already there; edit it, or move it away first", printable(path));
    const PolicyFile policy = policy_.load().value().policy;
    const std::string text = robot_text(path_from_here(model_path), PhysicsModel(model_path), policy);
    SimulatorLog::note(bind_robot({printable(path), parse_program(text, path)}, &policy));
    write_file(path, text);
    const std::string words = shell_word(printable(path));
    return {{.status = Status::kPass,
             .judges = false,
             .text = [said = fmt::format("Wrote {}\n\n{}\nNext\n  check the guesses in it, and remove its meta line\n  "
                                         "lpcheck verify {} --policy {}\n  lpcheck init --policy {} --env {}\n",
                                         printable(path), printable_lines(text), words, shell_word(policy.name),
                                         shell_word(policy.name), words)](TextStyle /*style*/) { return said; },
             .json =
                 [path] {
                   return Json{{"files", {path}}};
                 }}};
  }

  /// Chooses the project's method, and gives the text of its file.
  [[nodiscard]] std::string plan(Project& project) const {
    if (!log_.trace.given()) {
      for (const Option& option : options().all()) {
        const bool is_of_log =
            option.group == Option::Group::kReading || option.name == "test" || option.name == "action-columns";
        if (option.is_given && is_of_log) refuse("{} goes with --trace", option.flag());
      }
      require_own_states(project.network, project.simulator.value());
      return project_text(options(), nullptr, {}, project.method);
    }
    const Trace trace = open_trace(log_.trace, Program(), Passes::kSeveral).trace;
    const ProgramFile* requirements = project.requirements();
    const BoundInputs inputs = bind_policy(project.network, {requirements, &trace});
    trace.require(inputs.states);
    project.method = method_for(LogSurvey::of_episodes(trace), project.test.given(), inputs.states.size());
    const Box ranges =
        requirements != nullptr && !project.network.box ? missing_ranges(*requirements, inputs, trace) : Box();
    return project_text(options(), &inputs, ranges, project.method);
  }

  void write_recipe(std::vector<std::string>& files, std::vector<std::string>& warnings) const {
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
    files.push_back(path);
  }

  PolicyOption policy_;
  LogOptions log_;
  EnvironmentRequest environment_;
  std::string system_ = "github";
};

}  // namespace

std::unique_ptr<Job> init_job() { return std::make_unique<InitJob>(); }

}  // namespace lpcheck
