#include "lib/network/operand_rules.hpp"

#include <algorithm>

#include "lib/network/image_layers.hpp"

namespace lpcheck::fits {
namespace {

bool elementwise(const Graph& graph, const GraphNode& node, std::size_t operands) {
  return node.operands.size() == operands &&
         std::ranges::all_of(node.operands, [&](NodeId operand) { return graph.width(operand) == node.width; });
}

bool has_weights(const Graph& graph, const GraphNode& node, std::size_t count) {
  return node.weights <= graph.weights().size() && count <= graph.weights().size() - node.weights;
}

bool has_indices(const GraphNode& node, std::size_t count, std::size_t bound) {
  return node.indices.size() == count && std::ranges::all_of(node.indices, [&](std::uint32_t i) { return i < bound; });
}

}  // namespace

bool never(const Graph& /*graph*/, const GraphNode& /*node*/) { return false; }
bool unary(const Graph& graph, const GraphNode& node) { return elementwise(graph, node, 1); }
bool binary(const Graph& graph, const GraphNode& node) { return elementwise(graph, node, 2); }
bool ternary(const Graph& graph, const GraphNode& node) { return elementwise(graph, node, 3); }

bool parameter(const Graph& graph, const GraphNode& node) {
  return node.operands.empty() && has_weights(graph, node, node.width);
}

bool linear(const Graph& graph, const GraphNode& node) {
  return node.operands.size() == 1 && has_weights(graph, node, (graph.width(node.operands[0]) + 1) * node.width);
}

bool gather(const Graph& graph, const GraphNode& node) {
  return node.operands.size() == 1 && has_indices(node, node.width, graph.width(node.operands[0]));
}

bool scatter(const Graph& graph, const GraphNode& node) {
  return node.operands.size() == 1 && has_indices(node, graph.width(node.operands[0]), node.width);
}

bool concat(const Graph& graph, const GraphNode& node) {
  std::size_t total = 0;
  for (const NodeId operand : node.operands) total += graph.width(operand);
  return total == node.width;
}

bool arg_max(const Graph& graph, const GraphNode& node) {
  return node.operands.size() == 1 && graph.width(node.operands[0]) > 0 && node.width == 1;
}

bool clamp(const Graph& graph, const GraphNode& node) {
  if (!unary(graph, node) || !has_weights(graph, node, 2)) return false;
  const double low = graph.weights()[node.weights];
  const double high = graph.weights()[node.weights + 1];
  return low <= high && low < kInfinity && high > -kInfinity;
}

bool convolution(const Graph& graph, const GraphNode& node) {
  const std::optional<Convolution> shape = Convolution::of(node.indices);
  return node.operands.size() == 1 && shape && shape->inputs() == graph.width(node.operands[0]) &&
         shape->outputs() == node.width && has_weights(graph, node, (shape->fan_in() + 1) * shape->filters);
}

bool group_norm(const Graph& graph, const GraphNode& node) {
  const std::optional<GroupNorm> shape = GroupNorm::of(node.indices, node.width);
  return unary(graph, node) && shape && has_weights(graph, node, 2 * shape->channels);
}

bool dropout(const Graph& graph, const GraphNode& node) { return unary(graph, node) && has_indices(node, 1, 100); }

bool synapses(const Graph& graph, const GraphNode& node) {
  const std::span ends(node.indices);
  const std::size_t count = ends.size() / 2;
  const auto one_for_each = [&](NodeId operand) { return 2 * graph.width(operand) == ends.size(); };
  return node.operands.size() == 5 && count > 0 &&
         std::all_of(node.operands.begin() + 1, node.operands.end(), one_for_each) &&
         std::ranges::max(ends.first(count)) < graph.width(node.operands[0]) && node.width % 2 == 0 &&
         std::ranges::max(ends.last(count)) < node.width / 2;
}

}  // namespace lpcheck::fits
