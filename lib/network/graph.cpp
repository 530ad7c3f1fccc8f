#include "lib/network/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/memory.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

Graph::Graph(std::size_t inputs, std::size_t memory) {
  if (std::max(inputs, memory) > limits::kTensorElements)
    refuse("the network has more than {} inputs", with_commas(limits::kTensorElements));
  append({Operator::kInput, inputs});
  append({Operator::kMemory, memory});
}

std::size_t Graph::width(NodeId node) const {
  if (node >= nodes_.size()) refuse("the network refers to node {}, which it lacks", node);
  return nodes_[node].width;
}

std::span<const ValueId> Graph::values_of(NodeId node) const {
  const std::size_t count = width(node);
  return std::span(element_values_).subspan(first_element_[node], count);
}

Slot Graph::slot_of(ValueId value) const {
  const auto node = static_cast<NodeId>(std::ranges::upper_bound(first_value_, value) - first_value_.begin() - 1);
  return {node, value - first_value_[node]};
}

const Parameter* Graph::find_parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  return found == parameters_.end() ? nullptr : &*found;
}

const Parameter& Graph::parameter(std::string_view name) const {
  const Parameter* found = find_parameter(name);
  if (found == nullptr) refuse("the network has no weights named {}", quote(name));
  return *found;
}

bool Graph::is_trainable(std::size_t position) const {
  return std::prev(std::ranges::upper_bound(parameters_, position, {}, &Parameter::offset))->trainable;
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
  if (const std::size_t size = weights_.size() + values.size(); size > weights_.capacity()) {
    std::vector<double> larger = room_for<double>(2 * size);
    larger.assign(weights_.begin(), weights_.end());
    weights_ = std::move(larger);
  }
  weights_.insert(weights_.end(), values.begin(), values.end());
  return parameters_.back().offset;
}

void Graph::set_next_memory(NodeId node) {
  if (width(node) != memory()) refuse("the network's memory changes its size from one step to the next");
  next_memory_ = node;
}

void Graph::require_valid(const GraphNode& node) const {
  const OperatorInfo& row = operator_info(node.op);
  if (node.width == 0 || !row.fits(*this, node)) refuse("the operands of an operator ({}) do not fit it", row.name);
}

void Graph::append(GraphNode node) {
  first_element_.push_back(element_values_.size());
  first_value_.push_back(value_count_);
  if (operator_info(node.op).semantics != Semantics::kCopy) {
    for (std::size_t i = 0; i < node.width; ++i) element_values_.push_back(value_count_++);
  } else if (node.op == Operator::kGather) {
    for (const std::uint32_t index : node.indices) element_values_.push_back(value_of({node.operands[0], index}));
  } else {
    for (const NodeId operand : node.operands) {
      for (std::uint32_t i = 0; i < width(operand); ++i) element_values_.push_back(value_of({operand, i}));
    }
  }
  nodes_.push_back(std::move(node));
}

NodeId Graph::add(GraphNode node) {
  // A node costs memory even when it is narrow.
  values_per_step_ += node.width + 16;
  if (node.width > limits::kTensorElements || values_per_step_ > limits::kTensorElements) {
    refuse("the network computes more than {} values at each step", with_commas(limits::kTensorElements));
  }
  require_valid(node);
  append(std::move(node));
  return static_cast<NodeId>(nodes_.size() - 1);
}

void Graph::replace(NodeId id, GraphNode node) {
  require_valid(node);
  const auto is_copy = [](const GraphNode& one) { return operator_info(one.op).semantics == Semantics::kCopy; };
  if (node.width != width(id) || id <= kMemoryNode || is_copy(node) || is_copy(nodes_[id]) ||
      std::ranges::any_of(node.operands, [&](NodeId operand) { return operand >= id; })) {
    refuse("an operator ({}) cannot take the place of node {}", operator_info(node.op).name, id);
  }
  node.precision = nodes_[id].precision;
  nodes_[id] = std::move(node);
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

NodeId Graph::clamp(NodeId operand, double low, double high) {
  return add({Operator::kClamp, width(operand), {operand}, {}, add_weights("", std::vector{low, high}, false)});
}

NodeId Graph::cast(NodeId operand, Precision precision, float blur) {
  const std::size_t count = width(operand);
  return add({Operator::kMultiply, count, {operand, filled(count, 1)}, {}, 0, precision, blur});
}

Precision Graph::precision() const { return std::ranges::max_element(nodes_, {}, &GraphNode::precision)->precision; }

void Graph::set_precision(NodeId first, Precision precision) {
  for (GraphNode& node : std::span(nodes_).subspan(first)) node.precision = precision;
}

}  // namespace lpcheck
