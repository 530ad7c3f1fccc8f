#include <fmt/format.h>

#include <filesystem>

#include "frontends/commands/declaration/project_job.hpp"
#include "frontends/commands/run/output.hpp"
#include "frontends/report/acceptance.hpp"
#include "frontends/report/metrics/output.hpp"
#include "frontends/report/page/page.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/simulation.hpp"
#include "frontends/workflows/verify.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/support/time_budget.hpp"

namespace lpcheck {
namespace {

class RunJob : private OutputFolder, public ProjectJob {
 public:
  RunJob()
      : ProjectJob({"run", "Hold a policy against the accepted one, check its rules, and verify its requirements",
                    "policy.onnx --trace log.csv -o results", kVerdictFormats},
                   &directory) {}

  [[nodiscard]] std::optional<double> time_limit() const override { return request.solver.timeout; }

 private:
  JobResult run(const Console& console) override {
    const TimeBudget budget(request.solver.timeout);
    Project inputs = project(console);
    if (!directory) refuse("--output is required");
    if (has_reference()) inputs.accepted = load_accepted(accepted_folder());
    if (has_reference() && written_path(*directory) == written_path(accepted_folder()))
      refuse("{} is the folder of the accepted policy; choose another with --output", printable(*directory));
    const Pipeline pipeline(inputs);

    // Every input has opened, so a mistyped path has cost nothing.
    RunDirectory results(*directory);
    RunParts parts;
    if (inputs.specification) parts.requirements = verify_requirements(inputs, pipeline, budget);
    const auto found = std::make_shared<const PipelineResult>(
        pipeline.check_rules(printable(results.path("program.lp")), budget.seconds_left(), &results, asks_for_fit()));
    parts.rules = document_of({found, &found->report});
    conclude(parts.rules);
    parts.accepted = hold_against_accepted(inputs, pipeline, found->report.check);

    const char* traces = found->is_from_log ? "" : found->fitted ? "the traces, " : "test.csv, ";
    const std::string wrote =
        fmt::format("Wrote {}program.lp, {}check.json, metrics.json and report.html to {}\n", traces,
                    inputs.specification ? "verify.json, verify.html, " : "", printable(*directory));
    JobResult result{run_document(found, parts, wrote)};
    result.program = found->report.check.file;
    conclude(result);
    store(found->report.check, result, parts.requirements, results);
    return result;
  }

  /// Such a flag would otherwise be lost on the accepted policy, whose rules are frozen.
  [[nodiscard]] bool asks_for_fit() const {
    return std::ranges::any_of(options().all(), [](const Option& option) {
      return option.is_from_caller() &&
             (option.group == Option::Group::kTrees || option.group == Option::Group::kCalibration);
    });
  }

  /// Without an accepted policy, only a gate on the return says anything of how a project's policy behaves.
  [[nodiscard]] std::optional<Document> hold_against_accepted(const Project& inputs, const Pipeline& pipeline,
                                                              const CheckResult& checked) const {
    const std::string& name = inputs.network.policy.name;
    if (inputs.accepted)
      return document_of(pipeline.hold_against_accepted(), name, inputs.accepted->measures, headline_measures(checked));
    if (!has_reference() || (inputs.check.gates.has("min-return") && !options().is_given("accepted")))
      return std::nullopt;
    return document_of(std::nullopt, name, {}, {});
  }

  /// Only now, so that a run that fails leaves no part of a verdict behind as if it were the whole.
  static void store(const CheckResult& check, const Document& whole, const std::optional<Document>& verified,
                    RunDirectory& results) {
    results.write_text("program.lp", print(check.file.program));
    results.remove_leftovers();
    if (verified) {
      results.write_text("verify.json", to_json(*verified, true));
      results.write_text("verify.html", to_html(*verified));
    }
    Document measures =
        described(std::make_shared<MetricsResult>(check.file, check.measurement.value_or(Measurement())));
    measures.paths = whole.paths;
    measures.rest_on(whole.assumptions);
    results.write_text("check.json", to_json(whole, true));
    results.write_text("metrics.json", to_json(measures, true));
    results.write_text("report.html", to_html(whole));
  }

  /// What is assumed here alone, such as a range, does not bear on the rules.
  [[nodiscard]] Document verify_requirements(const Project& inputs, const Pipeline& pipeline,
                                             const TimeBudget& budget) const {
    const std::vector<Assumption> of_binding(AssumptionLog::so_far().begin(), AssumptionLog::so_far().end());
    const AssumptionLog own(AssumptionLog::Reach::kKeptApart);
    AssumptionLog::note(of_binding);
    const auto* written = std::get_if<ProgramFile>(&inputs.specification.value());
    if (const std::optional<ProgramFile> robot =
            written != nullptr ? robot_for(*written, has_model(written->program) ? EnvironmentRequest() : environment())
                               : std::nullopt) {
      Document simulated = document_of(std::make_shared<const SimulationResult>(
          verify_by_simulation(*robot, *written, &pipeline.network().policy,
                               {.seed = inputs.plan.seed, .timeout = budget.seconds_left(0.5)})));
      conclude(simulated);
      return simulated;
    }
    VerifyRequest wanted{
        {.detail = VerifyRequest::Detail::kStates}, pipeline.network(), {}, inputs.test, pipeline.bound()};
    if (inputs.trace.given()) wanted.trace = inputs.trace;
    if (is_only_of_trajectories(*inputs.specification)) wanted.trace = {};
    std::vector<Requirement> all;
    if (const ProgramFile* file = inputs.requirements()) all = read_requirements(file->program, file->name);
    const bool needs_plant = std::ranges::any_of(all, [](const Requirement& each) { return each.timing.has_value(); });
    if (!all.empty() && (needs_plant || !inputs.trace.given()))
      use_environment(environment(), written, inputs.plan.seed, wanted);
    const double share = 0.5 / static_cast<double>(std::max<std::size_t>(all.size(), 1));
    wanted.timeout = budget.seconds_left(share).value_or(kSecondsForNetwork);
    Document document = document_of(std::make_shared<const VerifyResult>(verify(inputs.specification.value(), wanted)));
    conclude(document);
    return document;
  }
};

}  // namespace

std::unique_ptr<Job> run_job() { return std::make_unique<RunJob>(); }

}  // namespace lpcheck
