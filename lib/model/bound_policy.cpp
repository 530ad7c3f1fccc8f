#include "lib/model/bound_policy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "lib/network/composition.hpp"
#include "lib/support/error.hpp"
#include "lib/support/simd.hpp"
#include "lib/train/action_space.hpp"

namespace lpcheck {
namespace {

/// A softmax keeps the order of its scores, and bounds through it are far looser, so a choice is taken from before it.
/// A runtime's softmax may still tie or swap two scores that are closer than the error of its exponentials.
Signal without_softmax(Signal actions) {
  constexpr float kBlurOfSoftmax = 32;
  Graph& graph = *actions.graph;
  if (!is_choice(graph, actions.node)) return actions;
  const ValueId choice = graph.value_of({actions.node, 0});
  const Slot compared = slots_of_node(graph, graph.nodes()[graph.slot_of(choice).node].operands.front()).front();
  const Precision precision = graph.nodes()[compared.node].precision;
  const bool rounds = precision != Precision::kExact;
  const std::vector<Slot> slots = score_slots(graph, choice, rounds ? Arithmetic::kRuntime : Arithmetic::kReal);
  std::vector<NodeId> scores;
  for (const Slot score : slots) scores.push_back(graph.slice(score.node, score.index, 1));
  NodeId joined = graph.concat(scores);
  if (rounds && slots.front().node != compared.node) joined = graph.cast(joined, precision, kBlurOfSoftmax);
  return Signal{&graph, joined}(Operator::kArgMax);
}

}  // namespace

bool BoundPolicy::makes_choices() const {
  return (task != nullptr && task->discrete) || is_choice(policy->graph, policy->action);
}

void BoundPolicy::to_actions(std::vector<double>& outputs, std::size_t lanes) const {
  const double limit = action_limit.value_or(kInfinity);
  require_finite_outputs(outputs);
  if (outputs.size() == lanes || !makes_choices()) {
    if (action_limit)
      std::ranges::transform(outputs, outputs.begin(), [limit](double x) { return std::clamp(x, -limit, limit); });
    return;
  }
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::size_t best = 0;
    for (std::size_t choice = 1; choice < outputs.size() / lanes; ++choice)
      best = outputs[choice * lanes + lane] > outputs[best * lanes + lane] ? choice : best;
    outputs[lane] = static_cast<double>(best);
  }
  outputs.resize(lanes);
}

std::vector<double> BoundPolicy::action_for(std::vector<double> output) const {
  to_actions(output, 1);
  return output;
}

Inlined BoundPolicy::inline_in(Graph& host, NodeId observed, std::optional<NodeId> memory) const {
  const bool rounds = arithmetic == Arithmetic::kRuntime && policy->precision != Precision::kExact;
  if (rounds && host.width(observed) > 0) observed = host.cast(observed, policy->precision);
  const auto first = static_cast<NodeId>(host.nodes().size());
  Inlined inlined = Subgraph(host, policy->graph).apply(observed, memory);
  if (arithmetic == Arithmetic::kReal) host.set_precision(first, Precision::kExact);
  if (rounds && !policy->graph.rounds()) host.set_precision(first, policy->precision);
  return inlined;
}

PolicySignals BoundPolicy::add_to(Graph& host, NodeId observed, std::optional<NodeId> memory) const {
  const Inlined inlined = inline_in(host, observed, memory);
  Signal actions{&host, inlined[policy->action]};
  if (makes_choices() && actions.width() > 1) actions = actions(Operator::kArgMax);
  if (action_limit) actions = actions.clamped(-*action_limit, *action_limit);

  PolicySignals signals{.action = without_softmax(actions).node};
  for (std::uint32_t a = 0; a < host.width(signals.action); ++a) signals.actions.push_back({signals.action, a});
  for (std::size_t n = 0; !policy->layers.empty() && n < policy->layer().neurons.size(); ++n)
    signals.responses.push_back(inlined[policy->layer().neurons[n].back()]);
  if (memory) signals.next_memory = inlined[policy->graph.next_memory()];
  return signals;
}

PolicySignals BoundPolicy::add_to(Graph& host, std::span<const std::string> host_states,
                                  std::optional<NodeId> memory) const {
  std::unordered_map<std::string_view, std::uint32_t> places(host_states.size());
  for (const std::string& name : host_states) places.emplace(name, places.size());
  std::vector<std::uint32_t> positions;
  for (const std::string& name : states) positions.push_back(places.at(name));
  // An observation of constants alone reads no state, and a memory of none is the one node without elements.
  const NodeId read = positions.empty() ? Graph::kMemoryNode : host.gather(Graph::kInputNode, positions);
  return add_to(host, Subgraph(host, observer).apply(read)[observation], memory);
}

PolicyGraph BoundPolicy::graph_over(std::span<const std::string> host_states) const {
  Graph graph(host_states.size(), policy->graph.memory());
  PolicySignals signals = add_to(graph, host_states, is_recurrent() ? std::optional(Graph::kMemoryNode) : std::nullopt);
  if (signals.next_memory) graph.set_next_memory(*signals.next_memory);
  return {std::move(signals), std::move(graph)};
}

void require_finite_outputs(std::span<const double> outputs) {
  if (are_finite(outputs)) return;
  refuse("the policy gives {}; check its observation and the states",
         *std::ranges::find_if(outputs, [](double value) { return !std::isfinite(value); }));
}

bool is_choice(const Graph& graph, NodeId action) {
  return graph.width(action) == 1 &&
         graph.nodes()[graph.slot_of(graph.value_of({action, 0})).node].op == Operator::kArgMax;
}

bool takes_few_values(const Graph& graph, ValueId value) {
  using enum Operator;
  const GraphNode& node = graph.nodes()[graph.slot_of(value).node];
  if (std::ranges::count(std::array{kArgMax, kGreater, kSelect, kRound, kParameter}, node.op) > 0) return true;
  // As a sign or a scaled choice is made.
  const auto is_stepped = [&](NodeId operand) { return takes_few_values(graph, graph.value_of({operand, 0})); };
  return std::ranges::count(std::array{kAdd, kSubtract, kMultiply, kDivide, kMin, kMax}, node.op) > 0 &&
         std::ranges::all_of(node.operands, is_stepped);
}

bool has_plateaus(const Graph& graph, ValueId value) {
  using enum Operator;
  const Operator op = graph.nodes()[graph.slot_of(value).node].op;
  return std::ranges::count(std::array{kClamp, kRelu, kMin, kMax}, op) > 0 || takes_few_values(graph, value);
}

}  // namespace lpcheck
