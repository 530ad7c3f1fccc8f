#pragma once

#include <optional>

#include "frontends/binding/binder.hpp"
#include "lib/learning/step_source.hpp"

namespace lpcheck {

/// A policy to learn from, and where its steps come from.
struct LearningRequest {
  NetworkRequest network;
  /// One of these two.
  std::optional<Task> simulator;
  TraceSource trace;
  /// Those of one draw, by default as many as judge a policy of the task.
  std::optional<std::size_t> episodes;
  std::uint64_t seed = 0;
};

/// The policy is given the simulator's task, if that is a bundled one. `specification` may say what feeds the policy.
StepSource step_source(LearningRequest& learning, const ProgramFile* specification = nullptr);

}  // namespace lpcheck
