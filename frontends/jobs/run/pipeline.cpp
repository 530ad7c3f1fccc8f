#include "frontends/jobs/run/pipeline.hpp"

#include "frontends/jobs/declaration/time_budget.hpp"
#include "frontends/jobs/metrics/output.hpp"
#include "frontends/jobs/record/output.hpp"
#include "frontends/jobs/report/page.hpp"
#include "frontends/jobs/run/run_directory.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

PipelineResult run_pipeline(const PolicyFile& file, const Task& task, const PipelineRequest& request,
                            RunDirectory& directory) {
  const TimeBudget budget(request.check.solver.timeout);
  const Binding binding = bind_to_task(file, task);
  const auto record = [&](const std::string& name, std::uint64_t seed) {
    directory.write(name, [&](const std::string& path) {
      CsvSink sink(path);
      record_episodes(file, task, {request.plan.episodes, seed}, sink);
      sink.commit();
    });
    return TraceFiles{{directory.path(name)}};
  };

  // Reducing the rules only makes them easier to read, so most of the time is kept for the check.
  ExtractResult fitted = extract({{record("train.csv", request.plan.seed)},
                                  join(task.state_names, ","),
                                  "z*",
                                  request.extraction,
                                  budget.seconds_left(0.25),
                                  request.calibration});
  const ProgramFile program{printable(directory.path("program.lp")), fitted.extraction.program};
  directory.write_text("program.lp", print(program.program));

  const std::uint64_t test_seed = request.plan.seed + 1;
  CheckRequest check = request.check;
  check.trace.files = record("test.csv", test_seed);
  check.solver.timeout = budget.seconds_left();
  ReportResult checked = report(program, check);
  checked.binding = binding;
  if (task.camera) checked.gallery = typical_frames(program, file, task, test_seed);
  write_results(checked, directory);
  return {std::move(fitted), std::move(checked)};
}

void write_results(const ReportResult& checked, RunDirectory& directory) {
  const CheckResult& check = checked.check;
  directory.write_text("check.json", json_text(checked));
  directory.write_text("metrics.json", json_text(MetricsResult{check.file, check.measurement.value_or(Measurement())}));
  directory.write_text("report.html", to_html(checked));
}

}  // namespace lpcheck
