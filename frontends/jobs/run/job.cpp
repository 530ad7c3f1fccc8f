#include <fmt/format.h>

#include "frontends/inputs/baseline.hpp"
#include "frontends/jobs/declaration/coverage_options.hpp"
#include "frontends/jobs/declaration/gated_job.hpp"
#include "frontends/jobs/declaration/log_options.hpp"
#include "frontends/jobs/declaration/project.hpp"
#include "frontends/jobs/run/output.hpp"
#include "frontends/render/metrics/output.hpp"
#include "frontends/render/page/page.hpp"
#include "frontends/render/verify/output.hpp"
#include "frontends/workflows/verify.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/support/time_budget.hpp"

namespace lpcheck {
namespace {

class RunJob : public GatedJob {
 public:
  RunJob()
      : GatedJob({"run", "Extract a policy's rules, check them on other steps, and verify its requirements",
                  "policy.onnx --trace log.csv -o results", kVerdictFormats}) {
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
    std::optional<LogPipeline> log;
    const ProgramFile* requirements = specification ? std::get_if<ProgramFile>(&*specification) : nullptr;
    if (logs_.trace.given()) {
      log.emplace(network, logs_.trace, logs_.test_source(), requirements);
    } else {
      task = prepare_task(network.policy, pipeline, console);
    }
    if (pipeline.check.baseline) std::ignore = load_baseline(*pipeline.check.baseline);

    // Every input has opened, so a mistyped path has cost nothing.
    RunDirectory directory(directory_.value());
    std::optional<Document> verified;
    if (specification) verified = verify_requirements(*specification, network, log ? &log->bound() : nullptr, budget);
    pipeline.check.solver.timeout = budget.seconds_left();
    const auto found =
        std::make_shared<const PipelineResult>(log ? log->run(pipeline, printable(directory.path("program.lp")))
                                                   : run_pipeline(network.policy, task.value(), pipeline, directory));
    Document rules = document_of({found, &found->report});
    conclude(rules);
    const std::string wrote = fmt::format("Wrote {}program.lp, {}check.json, metrics.json and report.html to {}\n",
                                          task ? "the traces, " : "", specification ? "verify.json, verify.html, " : "",
                                          printable(directory_.value()));
    JobResult result{run_document(found, rules, verified, wrote)};
    result.program = found->report.check.file;
    store(*found, rules, verified, directory);
    return result;
  }

  /// Only now, so that a run that fails leaves no part of a verdict behind as if it were the whole.
  static void store(const PipelineResult& found, const Document& rules, const std::optional<Document>& verified,
                    RunDirectory& directory) {
    const CheckResult& check = found.report.check;
    directory.write_text("program.lp", print(check.file.program));
    directory.remove_leftovers();
    if (verified) {
      directory.write_text("verify.json", to_json(*verified, true));
      directory.write_text("verify.html", to_html(*verified));
    }
    Document measures =
        described(std::make_shared<MetricsResult>(check.file, check.measurement.value_or(Measurement())));
    measures.paths = rules.paths;
    measures.rest_on(rules.assumptions);
    directory.write_text("check.json", to_json(rules, true));
    directory.write_text("metrics.json", to_json(measures, true));
    directory.write_text("report.html", to_html(rules));
  }

  void validate() const {
    if (logs_.requirements && std::ranges::count(logs_.trace.files.paths, "-") > 0)
      refuse("--requirements reads the trace too, so that must be a file");
    if (options().is_given("box") && !logs_.requirements) refuse("--box gives the ranges of --requirements");
    for (const char* name : {"policy", "output"}) {
      if (!options().is_given(name)) refuse("--{} is required", name);
    }
    for (const Option& option : options().all()) {
      const std::string& name = option.name;
      const bool is_for_task =
          name == "env" || name == "model" || name == "conditions" || name == "episodes" || name == "seed";
      const bool is_for_log = name == "test" || name == "state" || name == "observation" || name == "action-columns" ||
                              is_reading_option(name);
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

  /// What is assumed here alone, such as a range, does not bear on the rules.
  [[nodiscard]] Document verify_requirements(const Specification& specification, const NetworkRequest& network,
                                             const BoundInputs* bound, const TimeBudget& budget) const {
    const std::vector<Assumption> of_binding(AssumptionLog::so_far().begin(), AssumptionLog::so_far().end());
    const AssumptionLog own(AssumptionLog::Reach::kKeptApart);
    AssumptionLog::note(of_binding);
    VerifyRequest wanted{{.detail = VerifyRequest::Detail::kStates}, network};
    wanted.bound = bound;
    if (logs_.trace.given()) wanted.trace = logs_.trace;
    if (!logs_.test.empty()) wanted.test = logs_.test_source();
    const auto* file = std::get_if<ProgramFile>(&specification);
    if (file != nullptr) wanted.environment = driven_.environment;
    const std::size_t count = file != nullptr ? read_requirements(file->program, file->name).size() : 1;
    const double share = 0.5 / static_cast<double>(std::max<std::size_t>(count, 1));
    wanted.timeout = budget.seconds_left(share).value_or(kSecondsForNetwork);
    Document document = document_of(std::make_shared<const VerifyResult>(verify(specification, wanted)));
    conclude(document);
    return document;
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
