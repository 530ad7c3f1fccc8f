#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/binding/binder.hpp"
#include "frontends/binding/record_sink.hpp"
#include "lib/train/rollout.hpp"
#include "solver/programs/analysis.hpp"

namespace lpcheck {

struct RecordSummary {
  Binding binding;
  std::uint64_t steps = 0;
  std::uint64_t dropped_rows = 0;
  std::vector<std::string> states;
  /// From an environment.
  std::vector<double> returns;
  std::optional<Reproduction> reproduction;
};

/// The named task, or else the one that the policy was trained in, with the policy's camera. `model` is an MJCF file.
Task task_for(const PolicyFile& file, const std::optional<std::string>& name,
              const std::optional<std::string>& model = std::nullopt);

RecordSummary record_episodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan, RecordSink& sink);

/// A recurrent policy's memory follows each episode of the trace, and starts at zero.
RecordSummary record_states(const NetworkRequest& network, const TraceSource& source, RecordSink& sink);

/// Uniform states of the request's box, each an episode of one step.
RecordSummary record_samples(const NetworkRequest& network, std::uint64_t count, std::uint64_t seed, RecordSink& sink);

}  // namespace lpcheck
