#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/inputs/state_mapping.hpp"
#include "lib/network/composition.hpp"
#include "lib/trace/trace.hpp"

/// A policy as a function from states to actions, for the jobs that have no program to name the states.
namespace lpcheck {

/// The policy as if it had been trained in the task, which then gives it states, an observation and limits on its
/// actions. It is an InputError if they do not fit.
PolicyFile in_task(PolicyFile file, const Task& task);

/// The states are the first there are of: those of the mapping, the task's, the trace's columns, and those that the box
/// names. The trace may be null.
BoundInputs bind_to_known_states(const PolicyFile& file, const StateMapping& mapping, const Trace* trace,
                                 const BoxOption& box);

/// Adds the observation and the policy to a graph whose first inputs are `states`, which include the map's.
Inlined apply_to_states(Graph& host, std::span<const std::string> states, const Policy& policy,
                        const ObservationMap& map, std::optional<NodeId> memory = std::nullopt);

/// As `record` writes them: clipped or chosen if the policy's task is known, and otherwise the network's own outputs.
Signal task_actions(const Policy& policy, Signal outputs);
/// Whether the node is one number that picks among actions.
bool is_choice(const Graph& graph, NodeId action);

}  // namespace lpcheck
