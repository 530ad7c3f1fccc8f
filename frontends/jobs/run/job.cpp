#include <fmt/format.h>

#include "frontends/jobs/check/gated_job.hpp"
#include "frontends/jobs/check/output.hpp"
#include "frontends/jobs/declaration/shared_options.hpp"
#include "frontends/jobs/extract/coverage_options.hpp"
#include "frontends/jobs/extract/output.hpp"
#include "frontends/jobs/report/page.hpp"
#include "frontends/jobs/run/pipeline.hpp"
#include "frontends/render/binding.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class RunJob : public GatedJob {
 public:
  RunJob()
      : GatedJob({"run", "Record a policy, extract its rules, and validate them on fresh episodes",
                  "ncp.policy -o results"}) {
    driven_.declare(options());
    add_output(options(), "DIR", directory_, "Where to write the traces, the program, the measures and the report")
        .required();
    add_tree_options(options(), extraction_);
    add_where(options(), request.trace);
    add_gate_options();
    coverage_.declare(options());
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request.solver.timeout; }

 private:
  JobResult run(const Console& console) override {
    const CheckRequest check = gated_request();
    const PolicyFile file = driven_.policy.load().value().policy;
    const Task task = driven_.task_for(file);
    const std::optional<CalibrationOptions> calibration = coverage_.calibration(extraction_);
    if (!calibration && task.ccp_alpha && !options().is_given("ccp-alpha")) {
      extraction_.tree.alpha = *task.ccp_alpha;
      if (console.note) console.note(fmt::format("--ccp-alpha is {}, the paper's for {}", *task.ccp_alpha, task.name));
    }
    const auto found = std::make_shared<PipelineResult>(
        run_pipeline(file, task, {driven_.plan, extraction_, calibration, check, directory_.value()}));

    JobResult result = report_result({found, &found->report}, console);
    result.formats["text"] = [found, directory = printable(*directory_), colour = console.colour] {
      return fmt::format("{}\n{}\n{}\nWrote the traces, program.lp, check.json, metrics.json and report.html to {}\n",
                         binding_text(found->report.binding.value()), to_text(found->fitted),
                         to_text(found->report.check, colour), directory);
    };
    result.warnings.insert(result.warnings.end(), found->fitted.warnings.begin(), found->fitted.warnings.end());
    result.program = found->report.check.file;
    return result;
  }

  EpisodeOptions driven_;
  std::optional<std::string> directory_;
  ExtractionOptions extraction_;
  CoverageOptions coverage_;
};

}  // namespace

std::unique_ptr<Job> run_job() { return std::make_unique<RunJob>(); }

}  // namespace lpcheck
