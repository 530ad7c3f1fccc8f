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
  EpisodeOutcomes episodes;
  std::optional<Reproduction> reproduction;
  /// Only a robot's plant may lack rewards, and only it tells of failures.
  bool has_rewards = true;
  bool tells_failures = false;
};

RecordSummary record_episodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan, RecordSink& sink);

/// A recurrent policy's memory follows each episode of the trace, and starts at zero.
RecordSummary record_states(const NetworkRequest& network, const TraceSource& source, RecordSink& sink);

/// Uniform states of the request's box, each an episode of one step.
RecordSummary record_samples(const NetworkRequest& network, std::uint64_t count, std::uint64_t seed, RecordSink& sink);

}  // namespace lpcheck
