#include "frontends/workflows/pipeline.hpp"

#include "lib/support/time_budget.hpp"

namespace lpcheck {

PipelineResult fit_and_check(const ExtractRequest& fitting, const std::string& name, CheckRequest check) {
  const TimeBudget budget(check.solver.timeout);
  ExtractRequest timed = fitting;
  // Reducing the rules only makes them easier to read, so most of the time is kept for the check.
  timed.timeout = budget.seconds_left(0.25);
  ExtractResult fitted = extract(timed);
  check.solver.timeout = budget.seconds_left();
  ReportResult checked = report({name, fitted.extraction.program}, check);
  return {std::move(fitted), std::move(checked)};
}

PipelineResult run_pipeline(const PolicyFile& file, const Task& task, const PipelineRequest& request,
                            RunDirectory& directory) {
  const TimeBudget budget(request.check.solver.timeout);
  const auto record = [&](const std::string& name, std::uint64_t seed) {
    directory.write(name, [&](const std::string& path) {
      CsvSink sink(path);
      record_episodes(file, task, {request.plan.episodes, seed}, sink);
      sink.commit();
    });
    return TraceFiles{{directory.path(name)}};
  };
  const std::uint64_t test_seed = request.plan.seed + 1;
  const ExtractRequest fitting{.trace = {record("train.csv", request.plan.seed)},
                               .states = literal_list(task.state_names),
                               .neurons = "z*",
                               .options = request.extraction,
                               .calibration = request.calibration};
  CheckRequest check = request.check;
  check.trace.files = record("test.csv", test_seed);
  check.solver.timeout = budget.seconds_left();
  PipelineResult found = fit_and_check(fitting, printable(directory.path("program.lp")), check);
  found.report.binding = bind_to_task(file, task);
  if (task.camera) found.report.gallery = typical_frames(found.report.check.file, file, task, test_seed);
  return found;
}

}  // namespace lpcheck
