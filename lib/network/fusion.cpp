#include "lib/network/fusion.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

class Fuser {
 public:
  Fuser(Graph& graph, const std::set<NodeId>& observed) : graph_(graph), observed_(observed) {}

  /// The node as one operator on `x`, if that and `other` are its two operands.
  std::optional<GraphNode> fused(Operator op, NodeId x, NodeId other) {
    if (observed_.contains(other)) return std::nullopt;
    const std::size_t width = graph_.width(x);
    const GraphNode& second = graph_.nodes()[other];
    if (op == Operator::kMultiply && second.op == Operator::kSigmoid && are_same(second.operands[0], x))
      return GraphNode{Operator::kSilu, width, {x}};
    if (op == Operator::kMax && second.op == Operator::kMultiply && are_same(second.operands[0], x) &&
        fixed_value(second.operands[1]) == -1) {
      return GraphNode{Operator::kAbs, width, {x}};
    }
    const std::optional<double> limit =
        op == Operator::kMin || op == Operator::kMax ? fixed_value(other) : std::nullopt;
    if (!limit || std::isinf(*limit)) return std::nullopt;
    if (op == Operator::kMax && *limit == 0) return GraphNode{Operator::kRelu, width, {x}};
    const auto limits = op == Operator::kMax ? std::vector{*limit, kInfinity} : std::vector{-kInfinity, *limit};
    return GraphNode{Operator::kClamp, width, {x}, {}, graph_.add_weights("", limits, false)};
  }

 private:
  [[nodiscard]] bool are_same(NodeId a, NodeId b) const {
    return a == b || (!observed_.contains(a) && !observed_.contains(b) &&
                      std::ranges::equal(graph_.values_of(a), graph_.values_of(b)));
  }

  /// The one value of all its elements, if training cannot change it.
  [[nodiscard]] std::optional<double> fixed_value(NodeId node) const {
    std::optional<double> common;
    for (const ValueId value : graph_.values_of(node)) {
      const Slot slot = graph_.slot_of(value);
      const GraphNode& source = graph_.nodes()[slot.node];
      if (source.op != Operator::kParameter || observed_.contains(slot.node)) return std::nullopt;
      const std::size_t position = source.weights + slot.index;
      if (graph_.is_trainable(position) || (common && *common != graph_.weights()[position])) return std::nullopt;
      common = graph_.weights()[position];
    }
    return common;
  }

  Graph& graph_;
  const std::set<NodeId>& observed_;
};

}  // namespace

void fuse_activations(Graph& graph, const std::set<NodeId>& observed) {
  Fuser fuser(graph, observed);
  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    const GraphNode& node = graph.nodes()[id];
    if (node.operands.size() != 2) continue;
    std::optional<GraphNode> fused = fuser.fused(node.op, node.operands[0], node.operands[1]);
    if (!fused) fused = fuser.fused(node.op, node.operands[1], node.operands[0]);
    if (fused) graph.replace(id, std::move(*fused));
  }
}

}  // namespace lpcheck
