#include <fmt/format.h>

#include "frontends/jobs/check/gated_job.hpp"
#include "frontends/jobs/declaration/project.hpp"
#include "frontends/jobs/declaration/time_budget.hpp"
#include "frontends/jobs/extract/coverage_options.hpp"
#include "frontends/jobs/run/output.hpp"
#include "frontends/jobs/verify/output.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class RunJob : public GatedJob {
 public:
  RunJob()
      : GatedJob({"run",
                  "Extract a policy's rules, check them on other steps, and verify its requirements",
                  "policy.onnx --trace log.csv -o results",
                  {"text", "json", "junit", "sarif", "markdown"}}) {
    driven_.declare(options());
    // A project's file may give these two.
    options().find("policy")->required(Option::Need::kOnCommandLine);
    add_output(options(), "DIR", directory_, "Where to write the program, the measures and the report")
        .required(Option::Need::kOnCommandLine);
    logs_.declare(options(), driven_.policy);
    add_tree_options(options(), extraction_);
    add_gate_options();
    coverage_.declare(options());
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request.solver.timeout; }

 private:
  JobResult run(const Console& console) override {
    validate();
    const TimeBudget budget(request.solver.timeout);
    PipelineRequest pipeline{driven_.plan, extraction_, coverage_.calibration(extraction_), gated_request()};
    pipeline.extraction.validate();
    if (pipeline.calibration) pipeline.calibration->validate();
    const NetworkRequest network = driven_.policy.load_for(driven_.environment).value();
    std::optional<Specification> specification;
    if (logs_.requirements) specification = load_specification(*logs_.requirements);
    std::optional<Task> task;
    if (!logs_.trace.given()) task = prepare_task(network.policy, pipeline, console);

    RunDirectory directory(directory_.value());
    // A fault in the requirements must not leave the check's verdict behind as the whole result.
    std::optional<VerifyResult> verified;
    if (specification) verified = verify_requirements(*specification, network, budget, directory);
    pipeline.check.solver.timeout = budget.seconds_left();
    const auto found = std::make_shared<PipelineResult>(task ? run_pipeline(network.policy, *task, pipeline, directory)
                                                             : run_on_log(network, logs_, pipeline, directory));
    found->verified = std::move(verified);
    found->is_from_log = !task;
    return run_result(found,
                      fmt::format("Wrote {}program.lp, {}check.json, metrics.json and report.html to {}\n",
                                  task ? "the traces, " : "", specification ? "verify.json, verify.html, " : "",
                                  printable(directory_.value())),
                      console);
  }

  void validate() const {
    for (const char* name : {"policy", "output"}) {
      if (!options().is_given(name)) refuse("--{} is required", name);
    }
    for (const Option& option : options().all()) {
      const std::string& name = option.name;
      const bool is_for_task =
          name == "env" || name == "model" || name == "conditions" || name == "episodes" || name == "seed";
      const bool is_for_log = name == "test" || name == "state" || name == "observation" || is_reading_option(name);
      if (option.is_given && is_for_task && logs_.trace.given())
        refuse("--{} is for an environment, and --trace takes the place of one", name);
      if (option.is_given && is_for_log && !logs_.trace.given()) refuse("--{} goes with --trace", name);
    }
  }

  Task prepare_task(const PolicyFile& file, PipelineRequest& pipeline, const Console& console) const {
    if (!driven_.environment && file.policy.environment.empty()) {
      refuse("{}: the file does not say its environment; give --env ({}), or a log of its states with --trace",
             file.name, abridge(task_names()));
    }
    Task task = driven_.task_for(file);
    std::ignore = bind_to_task(file, task);
    pipeline.check.trace.where = logs_.trace.where;
    if (!pipeline.calibration && task.ccp_alpha && !options().is_given("ccp-alpha")) {
      pipeline.extraction.tree.alpha = *task.ccp_alpha;
      if (console.note) console.note(fmt::format("--ccp-alpha is {}, the paper's for {}", *task.ccp_alpha, task.name));
    }
    return task;
  }

  /// As `verify` does in the project: a guess of the states is not passed on, since nothing is proved from a guess.
  [[nodiscard]] VerifyResult verify_requirements(const Specification& specification, const NetworkRequest& network,
                                                 const TimeBudget& budget, RunDirectory& directory) const {
    VerifyRequest wanted{network, logs_.trace};
    if (!logs_.trace.given()) wanted.trace = {};
    if (std::ranges::count(logs_.trace.files.paths, "-") > 0)
      refuse("--requirements reads the trace too, so that must be a file");
    if (network.mapping.states) {
      const Trace trace = open_trace(logs_.trace, Program(), Passes::kOne).trace;
      wanted.network->mapping.states = join(trace.match(*network.mapping.states, "--state"), ",");
    }
    const auto* file = std::get_if<ProgramFile>(&specification);
    if (file != nullptr) wanted.environment = driven_.environment;
    const std::size_t count = file != nullptr ? read_requirements(file->program, file->name).size() : 1;
    const double share = 0.5 / static_cast<double>(std::max<std::size_t>(count, 1));
    wanted.timeout = budget.seconds_left(share).value_or(kSecondsForNetwork);
    wanted.detail = VerifyRequest::Detail::kStates;
    VerifyResult found = verify(specification, wanted);
    directory.write_text("verify.json", json_text(found));
    directory.write_text("verify.html", to_html(found));
    return found;
  }

  EpisodeOptions driven_;
  LogOptions logs_;
  std::optional<std::string> directory_;
  ExtractionOptions extraction_;
  CoverageOptions coverage_;
};

}  // namespace

std::unique_ptr<Job> run_job() { return std::make_unique<RunJob>(); }

}  // namespace lpcheck
