#include "frontends/inputs/acting_policy.hpp"

#include <algorithm>

#include "frontends/inputs/recording.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/train/action_space.hpp"

namespace lpcheck {
namespace {

/// A softmax keeps the order of its scores, and bounds through it are far looser, so a choice is taken from before it.
Signal without_softmax(Signal actions) {
  Graph& graph = *actions.graph;
  if (!is_choice(graph, actions.node)) return actions;
  std::vector<NodeId> scores;
  for (const Slot score : score_slots(graph, graph.value_of({actions.node, 0})))
    scores.push_back(graph.slice(score.node, score.index, 1));
  return Signal{&graph, graph.concat(scores)}(Operator::kArgMax);
}

}  // namespace

PolicyFile in_task(PolicyFile file, const Task& task) {
  const Binding bound = bind_to_task(file, task);
  file.binding.assumptions = bound.assumptions;
  file.binding.cautions = bound.cautions;
  file.policy.environment = task.name;
  return file;
}

BoundInputs bind_to_known_states(const PolicyFile& file, const StateMapping& mapping, const Trace* trace,
                                 const BoxOption& box) {
  if (sees_images(file.policy)) refuse("{} sees images, which the state alone does not give", file.name);
  const std::size_t inputs = file.policy.graph.inputs();
  std::vector<std::string> states;
  if (mapping.states) {
    states = trace != nullptr ? trace->match(*mapping.states, "--state") : split_list(*mapping.states);
  } else if (mapping.observation) {
    // The observation names them.
  } else if (const Task* task = known_task(file.policy)) {
    states = task->state_names;
  } else if (trace != nullptr) {
    states = default_states(file.policy, *trace);
  } else {
    states = box.names().empty() ? numbered_names("s", inputs) : box.names();
    if (states.size() != inputs && box.covers_all()) states = numbered_names("s", inputs);
  }
  return bind_inputs(file, states, mapping);
}

Inlined apply_to_states(Graph& host, std::span<const std::string> states, const Policy& policy,
                        const ObservationMap& map, std::optional<NodeId> memory) {
  std::vector<std::uint32_t> positions;
  for (const std::string& name : map.states)
    positions.push_back(static_cast<std::uint32_t>(std::ranges::find(states, name) - states.begin()));
  if (positions.empty()) refuse("--observation uses no state");
  const NodeId observation =
      Subgraph(host, map.graph).apply(host.gather(Graph::kInputNode, positions))[map.observation];
  return Subgraph(host, policy.graph).apply(observation, memory);
}

Signal task_actions(const Policy& policy, Signal outputs) {
  const Task* task = known_task(policy);
  if (task == nullptr || !policy.has_task_actions) return without_softmax(outputs);
  if (task->discrete) return without_softmax(outputs.width() > 1 ? outputs(Operator::kArgMax) : outputs);
  return outputs.clamped(-task->action_limit, task->action_limit);
}

bool is_choice(const Graph& graph, NodeId action) {
  return graph.width(action) == 1 &&
         graph.nodes()[graph.slot_of(graph.value_of({action, 0})).node].op == Operator::kArgMax;
}

}  // namespace lpcheck
