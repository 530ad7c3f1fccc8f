#pragma once

#include <string>

#include "frontends/inputs/recording.hpp"
#include "frontends/jobs/extract/extract.hpp"
#include "frontends/jobs/report/report.hpp"
#include "frontends/jobs/run/log_options.hpp"
#include "frontends/jobs/run/run_directory.hpp"
#include "frontends/jobs/verify/verify.hpp"

namespace lpcheck {

struct PipelineRequest {
  EpisodePlan plan;
  ExtractionOptions extraction;
  std::optional<CalibrationOptions> calibration;
  /// Its trace is filled in, and keeps its filter.
  CheckRequest check;
};

struct PipelineResult {
  ExtractResult fitted;
  ReportResult report;
  std::optional<VerifyResult> verified;
  bool is_from_log = false;
};

/// Records episodes, extracts a program from them and checks it on those of the next seed. Each step's result is
/// written to the directory.
PipelineResult run_pipeline(const PolicyFile& file, const Task& task, const PipelineRequest& request,
                            RunDirectory& directory);
/// The same from a robot's log: the policy responds to its states, and the program is checked on other steps.
PipelineResult run_on_log(const NetworkRequest& network, const LogOptions& logs, const PipelineRequest& request,
                          RunDirectory& directory);
/// The check, the measures and the report.
void write_results(const ReportResult& checked, RunDirectory& directory);

}  // namespace lpcheck
