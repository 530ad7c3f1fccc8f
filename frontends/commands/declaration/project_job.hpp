#pragma once

#include <optional>
#include <string>

#include "frontends/commands/declaration/coverage_options.hpp"
#include "frontends/commands/declaration/gated_job.hpp"
#include "frontends/commands/declaration/log_options.hpp"
#include "frontends/workflows/pipeline.hpp"

namespace lpcheck {

/// It is a base, so that it exists before the options are declared.
struct OutputFolder {
  std::optional<std::string> directory;
};

/// A job that takes all that a project's file can hold.
class ProjectJob : public GatedJob {
 protected:
  /// `output` is for a job that has a folder of results.
  ProjectJob(Description description, std::optional<std::string>* output);

  /// Everything but the accepted policy.
  [[nodiscard]] Project project(const Console& console) const;
  [[nodiscard]] const EnvironmentRequest& environment() const { return driven_.environment; }
  /// By default it is beside the project's file.
  [[nodiscard]] std::string accepted_folder() const;
  /// Whether a policy is to be held against an accepted one, even if there is none yet.
  [[nodiscard]] bool has_reference() const;

 private:
  void validate() const;

  EpisodeOptions driven_;
  std::optional<double> tolerance_;
  LogOptions logs_;
  std::optional<std::string> accepted_;
  ExtractionOptions extraction_;
  CoverageOptions coverage_;
};

/// Its options are the keys of a project's file. It cannot be run.
std::unique_ptr<Job> project_keys();

}  // namespace lpcheck
