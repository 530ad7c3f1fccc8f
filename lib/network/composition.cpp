#include "lib/network/composition.hpp"

#include "lib/support/error.hpp"

namespace lpcheck {

Subgraph::Subgraph(Graph& host, const Graph& part, const std::string& prefix)
    : host_(host), part_(part), first_weight_(host.weights().size()) {
  for (const Parameter& parameter : part.parameters()) {
    host.add_weights(parameter.name.empty() ? "" : prefix + parameter.name,
                     part.weights().subspan(parameter.offset, parameter.size), parameter.trainable);
  }
}

Inlined Subgraph::apply(NodeId input, std::optional<NodeId> memory) {
  if (!memory && part_.is_recurrent()) memory = host_.filled(part_.memory(), 0);
  if (host_.width(input) != part_.inputs() || (memory && host_.width(*memory) != part_.memory()))
    refuse("a network's input or memory does not fit what feeds it");
  std::vector<NodeId> nodes{input, memory.value_or(Graph::kMemoryNode)};
  for (GraphNode node : std::span(part_.nodes()).subspan(nodes.size())) {
    for (NodeId& operand : node.operands) operand = nodes[operand];
    node.weights += first_weight_;
    nodes.push_back(host_.add(std::move(node)));
  }
  return Inlined(std::move(nodes));
}

Unrolled unroll(const Graph& graph, std::size_t steps, InitialMemory start) {
  const std::size_t step_inputs = steps * graph.inputs();
  const bool memory_is_input = start == InitialMemory::kInput && graph.is_recurrent();
  Unrolled unrolled{Graph(step_inputs + (memory_is_input ? graph.memory() : 0))};
  Graph& host = unrolled.graph;
  Subgraph one_step(host, graph);
  std::optional<NodeId> memory;
  if (memory_is_input) memory = host.slice(Graph::kInputNode, step_inputs, graph.memory());
  for (std::size_t step = 0; step < steps; ++step) {
    const NodeId input = host.slice(Graph::kInputNode, step * graph.inputs(), graph.inputs());
    memory = unrolled.steps.emplace_back(one_step.apply(input, memory))[graph.next_memory()];
  }
  return unrolled;
}

}  // namespace lpcheck
