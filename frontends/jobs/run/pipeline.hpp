#pragma once

#include <string>

#include "frontends/inputs/recording.hpp"
#include "frontends/jobs/extract/extract.hpp"
#include "frontends/jobs/report/report.hpp"

namespace lpcheck {

struct PipelineRequest {
  EpisodePlan plan;
  ExtractionOptions extraction;
  std::optional<CalibrationOptions> calibration;
  /// Its trace is filled in, and keeps its filter.
  CheckRequest check;
  std::string directory;
};

struct PipelineResult {
  ExtractResult fitted;
  ReportResult report;
};

/// Records episodes, extracts a program from them and checks it on those of the next seed. Each step's result is
/// written to the directory.
PipelineResult run_pipeline(const PolicyFile& file, const Task& task, const PipelineRequest& request);

}  // namespace lpcheck
