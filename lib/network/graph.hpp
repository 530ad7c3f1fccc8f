#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/network/operators.hpp"
#include "lib/network/rounding.hpp"

namespace lpcheck {

using NodeId = std::uint32_t;
/// The number of one real value that a graph computes. The inputs come first. An element that only copies another, as
/// those of a gather do, has that one's number.
using ValueId = std::uint32_t;

/// One element of a node.
struct Slot {
  NodeId node = 0;
  std::uint32_t index = 0;
};

/// A named stretch of a graph's weights.
struct Parameter {
  std::string name;
  std::size_t offset = 0;
  std::size_t size = 0;
  bool trainable = false;
};

/// A vector computed at each step from earlier nodes.
struct GraphNode {
  Operator op = Operator::kInput;
  std::size_t width = 0;
  std::vector<NodeId> operands;
  std::vector<std::uint32_t> indices;
  std::size_t weights = 0;  ///< the offset of its weights, if it has any
  /// The type in which a runtime computes it. Only proofs read this; the tape has a type of its own.
  Precision precision = Precision::kExact;
  /// For a product with 1 that stands for operators which were taken out: their error, in units of the type.
  float blur = 0;
};

/// One step of a network: from an input, and a memory that starts each episode at zero, to any number of vectors.
/// Our own architectures and imported ones are both written in it, so they are evaluated, differentiated, bounded and
/// encoded by the same code. Every method checks its arguments and throws an InputError, since they may come from a
/// file.
class Graph {
 public:
  static constexpr NodeId kInputNode = 0;
  static constexpr NodeId kMemoryNode = 1;

  Graph() : Graph(0) {}
  explicit Graph(std::size_t inputs, std::size_t memory = 0);

  [[nodiscard]] const std::vector<GraphNode>& nodes() const { return nodes_; }
  [[nodiscard]] std::size_t width(NodeId node) const;
  [[nodiscard]] std::size_t inputs() const { return width(kInputNode); }
  [[nodiscard]] std::size_t memory() const { return width(kMemoryNode); }
  [[nodiscard]] bool is_recurrent() const { return memory() > 0; }

  [[nodiscard]] std::size_t value_count() const { return value_count_; }
  /// One for each element. Adding a node ends the span's life.
  [[nodiscard]] std::span<const ValueId> values_of(NodeId node) const;
  [[nodiscard]] ValueId value_of(Slot slot) const { return values_of(slot.node)[slot.index]; }
  /// Where the value is computed.
  [[nodiscard]] Slot slot_of(ValueId value) const;

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const Parameter& parameter(std::string_view name) const;
  /// Null if there is none of that name.
  [[nodiscard]] const Parameter* find_parameter(std::string_view name) const;
  /// For a position in weights().
  [[nodiscard]] bool is_trainable(std::size_t position) const;
  [[nodiscard]] std::span<double> weights() { return weights_; }
  [[nodiscard]] std::span<const double> weights() const { return weights_; }
  [[nodiscard]] std::span<double> weights(std::string_view name);
  /// Gives the offset.
  std::size_t add_weights(std::string name, std::span<const double> values, bool trainable);

  /// The node that becomes the next step's memory.
  [[nodiscard]] NodeId next_memory() const { return next_memory_; }
  void set_next_memory(NodeId node);

  NodeId add(GraphNode node);
  /// Puts another computation of the same width and precision in a node's place. Neither may be a mere copy.
  void replace(NodeId id, GraphNode node);
  NodeId variable(std::string name, std::span<const double> values);
  NodeId constant(std::span<const double> values);
  NodeId filled(std::size_t width, double value);
  NodeId linear(NodeId operand, std::size_t weights, std::size_t outputs);
  NodeId gather(NodeId operand, std::vector<std::uint32_t> indices);
  NodeId slice(NodeId operand, std::size_t begin, std::size_t count);
  NodeId scatter(NodeId operand, std::vector<std::uint32_t> indices, std::size_t outputs);
  NodeId concat(std::vector<NodeId> operands);
  NodeId apply(Operator op, NodeId operand);
  NodeId apply(Operator op, NodeId left, NodeId right);
  NodeId clamp(NodeId operand, double low, double high);
  /// The operand as a runtime converts it to a type.
  NodeId cast(NodeId operand, Precision precision, float blur = 0);

  /// The coarsest of any node.
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] bool rounds() const { return precision() != Precision::kExact; }
  /// Of the nodes from this one on.
  void set_precision(NodeId first, Precision precision);
  void make_exact() { set_precision(kInputNode, Precision::kExact); }

 private:
  void require_valid(const GraphNode& node) const;
  void append(GraphNode node);

  std::vector<GraphNode> nodes_;
  std::vector<Parameter> parameters_;
  std::vector<double> weights_;
  NodeId next_memory_ = kMemoryNode;
  std::size_t values_per_step_ = 0;
  /// The value of every element, node after node.
  std::vector<ValueId> element_values_;
  // By node: where its elements start in that list, and how many values came before it.
  std::vector<std::size_t> first_element_;
  std::vector<ValueId> first_value_;
  ValueId value_count_ = 0;
};

/// A node with arithmetic, so that equations can be written as they are on paper.
struct Signal {
  Graph* graph;
  NodeId node;

  [[nodiscard]] std::size_t width() const { return graph->width(node); }
  [[nodiscard]] Signal operator()(Operator op) const { return {graph, graph->apply(op, node)}; }
  [[nodiscard]] Signal with(Operator op, Signal other) const { return {graph, graph->apply(op, node, other.node)}; }
  [[nodiscard]] Signal with(Operator op, double value) const {
    return with(op, {graph, graph->filled(width(), value)});
  }
  [[nodiscard]] Signal clamped(double low, double high) const { return {graph, graph->clamp(node, low, high)}; }
  /// Takes this as the condition.
  [[nodiscard]] Signal select(Signal then, Signal otherwise) const {
    return {graph, graph->add({Operator::kSelect, width(), {node, then.node, otherwise.node}})};
  }
  [[nodiscard]] Signal slice(std::size_t begin, std::size_t count) const {
    return {graph, graph->slice(node, begin, count)};
  }
  [[nodiscard]] Signal gather(std::vector<std::uint32_t> indices) const {
    return {graph, graph->gather(node, std::move(indices))};
  }
  [[nodiscard]] Signal scatter(std::vector<std::uint32_t> indices, std::size_t outputs) const {
    return {graph, graph->scatter(node, std::move(indices), outputs)};
  }
  [[nodiscard]] Signal then(Signal other) const { return {graph, graph->concat({node, other.node})}; }

  template <typename Other>
  Signal operator+(Other other) const {
    return with(Operator::kAdd, other);
  }
  template <typename Other>
  Signal operator-(Other other) const {
    return with(Operator::kSubtract, other);
  }
  template <typename Other>
  Signal operator*(Other other) const {
    return with(Operator::kMultiply, other);
  }
  template <typename Other>
  Signal operator/(Other other) const {
    return with(Operator::kDivide, other);
  }
};

}  // namespace lpcheck
