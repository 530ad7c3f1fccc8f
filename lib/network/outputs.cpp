#include "lib/network/outputs.hpp"

#include <algorithm>

#include "lib/network/tape.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

/// Where one operand of each element is computed. None unless all elements come from that elementwise operator.
std::vector<Slot> operands_of(const Graph& graph, const std::vector<Slot>& elements, Operator op, std::size_t operand) {
  std::vector<Slot> found;
  for (const Slot element : elements) {
    const GraphNode& node = graph.nodes()[element.node];
    if (node.op != op) return {};
    found.push_back(graph.slot_of(graph.value_of({node.operands[operand], element.index})));
  }
  return found;
}

/// Whether they are x - (t + log(sum(exp(x - t)))). What is taken from all alike is then defined wherever x is.
bool is_log_softmax(const Graph& graph, const std::vector<Slot>& scores) {
  using enum Operator;
  const auto is_same = [&](Slot a, Slot b) { return graph.value_of(a) == graph.value_of(b); };
  const std::vector<Slot> taken = operands_of(graph, scores, kSubtract, 1);
  if (taken.empty() || !std::ranges::all_of(taken, [&](Slot one) { return is_same(one, taken.front()); })) return false;
  const std::vector<Slot> total = operands_of(graph, operands_of(graph, {taken.front()}, kAdd, 1), kLog, 0);
  if (total.empty() || graph.nodes()[total.front().node].op != kScatter) return false;
  const std::vector<Slot> terms = slots_of_node(graph, graph.nodes()[total.front().node].operands.front());
  return std::ranges::equal(operands_of(graph, operands_of(graph, terms, kExp, 0), kSubtract, 0),
                            operands_of(graph, scores, kSubtract, 0), is_same);
}

}  // namespace

std::vector<Slot> slots_of_node(const Graph& graph, NodeId node) {
  std::vector<Slot> slots;
  for (const ValueId value : graph.values_of(node)) slots.push_back(graph.slot_of(value));
  return slots;
}

std::vector<NodeId> nodes_of(std::span<const Slot> slots) {
  std::vector<NodeId> nodes;
  for (const Slot slot : slots) nodes.push_back(slot.node);
  return nodes;
}

std::vector<NodeId> named_nodes(const Network& network) {
  std::vector<NodeId> nodes;
  for (const auto& [name, value] : network.names) nodes.push_back(network.graph.slot_of(value).node);
  return nodes;
}

Rows evaluate_slots(const Graph& graph, const std::vector<Slot>& slots, const Rows& inputs, Numbers numbers) {
  constexpr std::size_t kBatch = 32;
  constexpr std::size_t kRowsPerTape = 64 * kBatch;
  const std::vector<NodeId> nodes = nodes_of(slots);
  Rows found(inputs.size());
  const auto evaluate = [&](auto& tape, std::size_t first, std::size_t count) {
    const auto input = tape.values(Graph::kInputNode);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t s = 0; s < graph.inputs(); ++s)
        input[s * kBatch + i] = static_cast<typename decltype(input)::value_type>(inputs[first + i][s]);
    }
    tape.forward();
    for (std::size_t i = 0; i < count; ++i) {
      found[first + i].reserve(slots.size());
      for (const Slot slot : slots) found[first + i].push_back(tape.values(slot.node)[slot.index * kBatch + i]);
    }
  };
  parallel_for((inputs.size() + kRowsPerTape - 1) / kRowsPerTape, [&](std::size_t part) {
    AnyTape any = tape_for_values(graph, nodes, kBatch, numbers);
    const std::size_t end = std::min(inputs.size(), (part + 1) * kRowsPerTape);
    for (std::size_t first = part * kRowsPerTape; first < end; first += kBatch)
      std::visit([&](auto& tape) { evaluate(tape, first, std::min(kBatch, end - first)); }, any);
  });
  return found;
}

Enclosure reach_of(const Graph& graph, ValueId value) {
  const GraphNode& node = graph.nodes()[graph.slot_of(value).node];
  const OperatorInfo& row = operator_info(node.op);
  if (row.semantics != Semantics::kActivation) return Enclosure::whole();
  const Enclosure image =
      row.activation(graph.weights().subspan(std::min(node.weights, graph.weights().size()))).image(Enclosure::whole());
  return image.is_defined() ? image : Enclosure::whole();
}

std::vector<Slot> score_slots(const Graph& graph, ValueId choice, Arithmetic arithmetic) {
  const GraphNode& chooser = graph.nodes()[graph.slot_of(choice).node];
  if (chooser.op != Operator::kArgMax) return {};
  std::vector<Slot> scores = slots_of_node(graph, chooser.operands.front());
  while (true) {
    std::vector<Slot> earlier = operands_of(graph, scores, Operator::kExp, 0);
    if (arithmetic == Arithmetic::kRuntime && !is_log_softmax(graph, earlier)) earlier.clear();
    if (earlier.empty() && is_log_softmax(graph, scores)) earlier = operands_of(graph, scores, Operator::kSubtract, 0);
    if (earlier.empty()) return scores;
    scores = std::move(earlier);
  }
}

std::vector<std::vector<Lead>> ways_to_win(std::span<const ValueId> scores,
                                           const std::function<bool(std::size_t position)>& is_wanted) {
  std::vector<std::size_t> wanted;
  std::vector<std::size_t> others;
  for (std::size_t position = 0; position < scores.size(); ++position)
    (is_wanted(position) ? wanted : others).push_back(position);
  std::vector<std::vector<Lead>> ways;
  for (const std::size_t winner : wanted) {
    std::vector<Lead>& way = ways.emplace_back();
    for (const std::size_t loser : others) way.push_back({scores[winner], scores[loser], winner > loser});
  }
  return ways;
}

}  // namespace lpcheck
