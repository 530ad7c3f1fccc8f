#pragma once

#include "lib/network/graph.hpp"

/// For the operator table: whether a node has the operands, indices and weights that its operator needs.
namespace lpcheck::fits {

/// A graph has its input and its memory from the start.
bool never(const Graph& graph, const GraphNode& node);
/// One, two or three operands, each as wide as the node.
bool unary(const Graph& graph, const GraphNode& node);
bool binary(const Graph& graph, const GraphNode& node);
bool ternary(const Graph& graph, const GraphNode& node);

bool parameter(const Graph& graph, const GraphNode& node);
bool linear(const Graph& graph, const GraphNode& node);
bool gather(const Graph& graph, const GraphNode& node);
bool scatter(const Graph& graph, const GraphNode& node);
bool concat(const Graph& graph, const GraphNode& node);
bool arg_max(const Graph& graph, const GraphNode& node);
bool clamp(const Graph& graph, const GraphNode& node);
bool convolution(const Graph& graph, const GraphNode& node);
bool group_norm(const Graph& graph, const GraphNode& node);
bool dropout(const Graph& graph, const GraphNode& node);
bool synapses(const Graph& graph, const GraphNode& node);

}  // namespace lpcheck::fits
