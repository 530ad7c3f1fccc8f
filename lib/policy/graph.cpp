#include "lib/policy/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/policy/image_layers.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

Graph::Graph(std::size_t inputs, std::size_t memory) : nodes_{{Operator::kInput, inputs}, {Operator::kMemory, memory}} {
  if (std::max(inputs, memory) > limits::kTensorElements)
    refuse("the network has more than {} inputs", with_commas(limits::kTensorElements));
}

std::size_t Graph::width(NodeId node) const {
  if (node >= nodes_.size()) refuse("the network refers to node {}, which it lacks", node);
  return nodes_[node].width;
}

const Parameter& Graph::parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  if (found == parameters_.end()) refuse("the network has no weights named {}", quote(name));
  return *found;
}

std::span<double> Graph::weights(std::string_view name) {
  return weights().subspan(parameter(name).offset, parameter(name).size);
}

std::size_t Graph::add_weights(std::string name, std::span<const double> values, bool trainable) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    refuse("the network has a weight that is NaN");
  if ((weights_.size() + values.size()) * sizeof(double) > limits::kNetworkBytes)
    refuse("the network's weights exceed {} MiB", limits::kNetworkBytes >> 20U);
  parameters_.push_back({std::move(name), weights_.size(), values.size(), trainable});
  weights_.insert(weights_.end(), values.begin(), values.end());
  return parameters_.back().offset;
}

void Graph::set_next_memory(NodeId node) {
  if (width(node) != memory()) refuse("the network's memory changes its size from one step to the next");
  next_memory_ = node;
}

bool Graph::is_valid(const GraphNode& node) const {
  std::size_t total = 0;
  for (const NodeId operand : node.operands) total += width(operand);
  const std::size_t count = node.operands.size();
  const auto has_weights = [&](std::size_t size) {
    return node.weights <= weights_.size() && size <= weights_.size() - node.weights;
  };
  const auto all_below = [&](std::size_t bound) {
    return std::ranges::all_of(node.indices, [&](std::uint32_t index) { return index < bound; });
  };
  switch (node.op) {
    case Operator::kInput:
    case Operator::kMemory: return false;
    case Operator::kParameter: return count == 0 && has_weights(node.width);
    case Operator::kLinear: return count == 1 && has_weights((total + 1) * node.width);
    case Operator::kGather: return count == 1 && node.indices.size() == node.width && all_below(total);
    case Operator::kScatter: return count == 1 && node.indices.size() == total && all_below(node.width);
    case Operator::kConcat: return total == node.width;
    case Operator::kArgMax: return count == 1 && total > 0 && node.width == 1;
    case Operator::kConvolution: {
      const std::optional<Convolution> shape = Convolution::of(node.indices);
      return count == 1 && shape && shape->inputs() == total && shape->outputs() == node.width &&
             has_weights((shape->fan_in() + 1) * shape->filters);
    }
    case Operator::kGroupNorm: {
      const std::optional<GroupNorm> shape = GroupNorm::of(node.indices, total);
      return count == 1 && total == node.width && shape && has_weights(2 * shape->channels);
    }
    case Operator::kGreater: return count == 2 && width(node.operands[0]) == node.width && total == 2 * node.width;
    case Operator::kSelect:
      return count == 3 && std::ranges::all_of(node.operands, [&](NodeId part) { return width(part) == node.width; });
    case Operator::kElu: return count == 1 && total == node.width;
    case Operator::kDropout: return count == 1 && total == node.width && node.indices.size() == 1 && all_below(100);
    case Operator::kSynapses: {
      const std::span ends(node.indices);
      const std::size_t synapses = ends.size() / 2;
      const auto one_for_each = [&](NodeId operand) { return 2 * width(operand) == ends.size(); };
      return count == 5 && synapses > 0 && std::all_of(node.operands.begin() + 1, node.operands.end(), one_for_each) &&
             std::ranges::max(ends.first(synapses)) < width(node.operands[0]) && node.width % 2 == 0 &&
             std::ranges::max(ends.last(synapses)) < node.width / 2;
    }
    default: {
      const std::size_t arity = node.op <= Operator::kMax ? 2 : 1;
      return node.op < Operator::kArgMax && count == arity && width(node.operands[0]) == node.width &&
             total == arity * node.width;
    }
  }
}

NodeId Graph::add(GraphNode node) {
  // A node costs memory even when it is narrow.
  values_per_step_ += node.width + 16;
  if (node.width > limits::kTensorElements || values_per_step_ > limits::kTensorElements) {
    refuse("the network computes more than {} values at each step", with_commas(limits::kTensorElements));
  }
  if (node.width == 0 || !is_valid(node)) refuse("the sizes of an operator's operands do not fit together");
  nodes_.push_back(std::move(node));
  return static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Graph::variable(std::string name, std::span<const double> values) {
  return add({Operator::kParameter, values.size(), {}, {}, add_weights(std::move(name), values, true)});
}

NodeId Graph::constant(std::span<const double> values) {
  return add({Operator::kParameter, values.size(), {}, {}, add_weights("", values, false)});
}

NodeId Graph::filled(std::size_t width, double value) { return constant(std::vector(width, value)); }

NodeId Graph::linear(NodeId operand, std::size_t weights, std::size_t outputs) {
  return add({Operator::kLinear, outputs, {operand}, {}, weights});
}

NodeId Graph::gather(NodeId operand, std::vector<std::uint32_t> indices) {
  bool in_order = indices.size() == width(operand);
  for (std::size_t i = 0; i < indices.size(); ++i) in_order = in_order && indices[i] == i;
  return in_order ? operand : add({Operator::kGather, indices.size(), {operand}, indices});
}

NodeId Graph::slice(NodeId operand, std::size_t begin, std::size_t count) {
  std::vector<std::uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), begin);
  return gather(operand, std::move(indices));
}

NodeId Graph::scatter(NodeId operand, std::vector<std::uint32_t> indices, std::size_t outputs) {
  return add({Operator::kScatter, outputs, {operand}, std::move(indices)});
}

NodeId Graph::concat(std::vector<NodeId> operands) {
  std::size_t total = 0;
  for (const NodeId operand : operands) total += width(operand);
  return operands.size() == 1 ? operands.front() : add({Operator::kConcat, total, std::move(operands)});
}

NodeId Graph::apply(Operator op, NodeId operand) {
  return add({op, op == Operator::kArgMax ? 1 : width(operand), {operand}});
}

NodeId Graph::apply(Operator op, NodeId left, NodeId right) { return add({op, width(left), {left, right}}); }

}  // namespace lpcheck
