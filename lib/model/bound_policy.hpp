#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/env/environment.hpp"
#include "lib/network/composition.hpp"
#include "lib/policy/policy.hpp"

namespace lpcheck {

/// Where a policy's values are in a graph.
struct PolicySignals {
  /// Of the interpreted layer.
  std::vector<Slot> responses;
  std::vector<Slot> actions;
  NodeId action = 0;
  std::optional<NodeId> next_memory;
};

/// A graph whose inputs are states, with a policy in it.
struct PolicyGraph : PolicySignals {
  Graph graph;
};

/// A policy as a function of named states. Whatever is proved, recorded or compared is built from this, so all of them
/// are about one function.
struct BoundPolicy {
  /// It must outlive this.
  const Policy* policy = nullptr;
  std::vector<std::string> states;
  /// Its inputs are the states, and its node `observation` feeds the policy.
  Graph observer;
  NodeId observation = Graph::kInputNode;
  /// If it is set and discrete, the action is the choice with the highest score.
  const Task* task = nullptr;
  /// What the actions are clipped to, either way. Only a policy that was trained in lpcheck has one.
  std::optional<double> action_limit;
  /// For a runtime, the graphs that it makes round the observation, and have the policy's types.
  Arithmetic arithmetic = Arithmetic::kRuntime;

  [[nodiscard]] bool is_recurrent() const { return policy->graph.is_recurrent(); }
  [[nodiscard]] bool makes_choices() const;
  [[nodiscard]] std::size_t action_width() const { return makes_choices() ? 1 : policy->graph.width(policy->action); }
  /// The action that the network's own output stands for. It is an InputError if that is not finite.
  [[nodiscard]] std::vector<double> action_for(std::vector<double> output) const;
  /// The same for several at once. Each output, and then each action, has a value in each lane.
  void to_actions(std::vector<double>& outputs, std::size_t lanes) const;

  /// Adds the policy's graph as it is stored, in the arithmetic that was chosen.
  Inlined inline_in(Graph& host, NodeId observed, std::optional<NodeId> memory) const;
  /// Adds the policy alone, on an observation that the host computes.
  PolicySignals add_to(Graph& host, NodeId observed, std::optional<NodeId> memory) const;
  /// Adds the observation too. The host's first inputs are `host_states`, which include the policy's.
  PolicySignals add_to(Graph& host, std::span<const std::string> host_states, std::optional<NodeId> memory) const;
  /// By itself, with its memory, over those states.
  [[nodiscard]] PolicyGraph graph_over(std::span<const std::string> host_states) const;
};

/// Whether the node is one number that picks among actions.
bool is_choice(const Graph& graph, NodeId action);
/// Whether the value moves in steps, as a choice or a comparison does.
bool takes_few_values(const Graph& graph, ValueId value);
/// Whether it is exactly constant over whole regions, as those and a clipped value are.
bool has_plateaus(const Graph& graph, ValueId value);

/// It is an InputError if what a policy gives is infinite or NaN.
void require_finite_outputs(std::span<const double> outputs);

}  // namespace lpcheck
