#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/inputs/analysis.hpp"
#include "frontends/inputs/record_sink.hpp"
#include "frontends/inputs/state_mapping.hpp"
#include "lib/train/rollout.hpp"

namespace lpcheck {

struct RecordSummary {
  Binding binding;
  std::uint64_t steps = 0;
  std::uint64_t dropped_rows = 0;
  std::vector<std::string> states;
  /// From an environment.
  std::vector<double> returns;
};

/// Those of the policy's task, or else the trace's columns that `record` does not write.
std::vector<std::string> default_states(const Policy& policy, const Trace& trace);

/// The named task, or else the one that the policy was trained in, with the policy's camera. `model` is an MJCF file.
Task task_for(const PolicyFile& file, const std::optional<std::string>& name,
              const std::optional<std::string>& model = std::nullopt);

RecordSummary record_episodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan, RecordSink& sink);

/// A recurrent policy's memory follows each episode of the trace, and starts at zero.
RecordSummary record_states(const PolicyFile& file, const TraceSource& source, const StateMapping& mapping,
                            RecordSink& sink);

struct SamplePlan {
  std::uint64_t count = 0;
  /// As `x=-1:1,y=0:2`. A range without a name is for all other states.
  std::optional<std::string> box;
  std::uint64_t seed = 0;
};

/// Uniform states, each an episode of one step.
RecordSummary record_samples(const PolicyFile& file, const SamplePlan& plan, const StateMapping& mapping,
                             RecordSink& sink);

}  // namespace lpcheck
