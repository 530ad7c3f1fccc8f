#pragma once

#include <optional>
#include "frontends/binding/binder.hpp"
#include "lib/learning/step_source.hpp"

namespace lpcheck {

/// With a simulator the trace is not used. The policy is given the simulator's task, if that is a bundled one.
/// `episodes` are those of one draw, by default as many as judge a policy of the task. `specification` may say what
/// feeds the policy.
StepSource step_source(NetworkRequest& request, std::optional<Simulator> simulator, const TraceSource& trace,
                       std::optional<std::size_t> episodes, std::uint64_t seed,
                       const ProgramFile* specification = nullptr);

}  // namespace lpcheck
