#include "frontends/formats/onnx/dependence.hpp"

#include <algorithm>

namespace lpcheck {

Dependence::Dependence(const Graph& graph, std::span<const Slot> wanted) {
  for (const GraphNode& node : graph.nodes()) marks_.emplace_back(node.width);
  for (const Slot slot : wanted) marks_[slot.node][slot.index] = true;

  for (std::size_t id = marks_.size(); id-- > 0;) {
    const GraphNode& node = graph.nodes()[id];
    const std::vector<bool>& own = marks_[id];
    if (std::ranges::count(own, true) == 0) continue;
    const Semantics semantics = operator_info(node.op).semantics;
    const bool mixes = semantics == Semantics::kLinear || semantics == Semantics::kOpaque;
    std::size_t offset = 0;
    for (const NodeId operand : node.operands) {
      std::vector<bool>& marks = marks_[operand];
      if (node.op == Operator::kGather) {
        for (std::size_t i = 0; i < own.size(); ++i) marks[node.indices[i]] = marks[node.indices[i]] || own[i];
        continue;
      }
      for (std::size_t i = 0; i < marks.size(); ++i) {
        if (node.op == Operator::kScatter) {
          marks[i] = marks[i] || own[node.indices[i]];
        } else if (node.op == Operator::kConcat) {
          marks[i] = marks[i] || own[offset + i];
        } else {
          marks[i] = marks[i] || mixes || marks.size() != own.size() || own[i];
        }
      }
      offset += marks.size();
    }
  }
}

}  // namespace lpcheck
