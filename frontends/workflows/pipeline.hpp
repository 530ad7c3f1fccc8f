#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontends/inputs/recording.hpp"
#include "frontends/workflows/extract.hpp"
#include "frontends/workflows/report.hpp"

#include "frontends/workflows/run_directory.hpp"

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
  bool is_from_log = false;
};

/// Records episodes into the directory, extracts a program from them and checks it on those of the next seed.
PipelineResult run_pipeline(const PolicyFile& file, const Task& task, const PipelineRequest& request,
                            RunDirectory& directory);

/// A policy on a robot's logs: it responds to their states, and its rules are checked on other steps than they were
/// fitted on. Its arguments must outlive it.
class LogPipeline {
 public:
  /// Opens the logs and binds the policy, with every recorded action as evidence. `test` need not be given, and
  /// `specification` may be null.
  LogPipeline(const NetworkRequest& network, const TraceSource& trace, const TraceSource& test,
              const ProgramFile* specification);

  [[nodiscard]] const BoundInputs& bound() const { return bound_; }
  /// `name` is the one that the program will have.
  [[nodiscard]] PipelineResult run(const PipelineRequest& request, const std::string& name) const;

 private:
  [[nodiscard]] TraceSource driven(const Trace& trace, const std::optional<TracePart>& part) const;
  void require_driver(CheckRequest& check) const;

  const NetworkRequest& network_;
  const TraceSource& source_;
  BoundInputs bound_;
  /// What the log that the rules are checked on shows of the policy.
  std::optional<Reproduction> on_test_;
  TraceSource fitting_;
  TraceSource test_;
  std::vector<std::string> notes_;
};

/// The steps that both pipelines share.
PipelineResult fit_and_check(const ExtractRequest& fitting, const std::string& name, CheckRequest check);

}  // namespace lpcheck
