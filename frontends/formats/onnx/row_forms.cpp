#include "frontends/formats/onnx/row_forms.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace lpcheck {
namespace {

/// What a key starts with, if not with an operator's number.
enum FormTag : std::uint16_t { kWeightList = 256, kLinearOutput };

std::uint64_t tag_of(Operator op) { return static_cast<std::uint64_t>(op); }

}  // namespace

std::uint32_t FormTable::number(Key key) {
  const auto next = static_cast<std::uint32_t>(numbers_.size());
  return numbers_.try_emplace(std::move(key), next).first->second;
}

std::uint32_t FormTable::input(std::size_t port, std::size_t position) {
  return number({tag_of(Operator::kInput), port, position});
}

RowForm FormTable::constant(double value) {
  return {number({tag_of(Operator::kParameter), std::bit_cast<std::uint64_t>(value)})};
}

std::uint32_t FormTable::number_of_weights(std::span<const double> weights) {
  Key key(weights.size() + 1, kWeightList);
  std::ranges::transform(weights, key.begin() + 1, [](double weight) { return std::bit_cast<std::uint64_t>(weight); });
  return number(std::move(key));
}

RowForm FormTable::applied(Key head, std::span<const RowForm> operands) {
  std::uint32_t row = RowForm::kNoRow;
  for (const RowForm operand : operands) {
    head.push_back(operand.form);
    if (operand.row != RowForm::kNoRow)
      row = row == RowForm::kNoRow || row == operand.row ? operand.row : RowForm::kSeveralRows;
  }
  return {number(std::move(head)), row};
}

std::vector<RowForm> FormTable::of_graph(const Graph& graph, std::span<const RowForm> inputs) {
  std::vector<RowForm> forms(graph.value_count());
  const auto of_node = [&](NodeId id) {
    std::vector<RowForm> found;
    for (const ValueId value : graph.values_of(id)) found.push_back(forms[value]);
    return found;
  };
  // Every row's layer has the same weights, which are numbered once.
  std::map<std::pair<std::size_t, std::size_t>, std::uint32_t> layers;

  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    const GraphNode& node = graph.nodes()[id];
    const std::span<const ValueId> own = graph.values_of(id);
    const std::span<const double> weights = graph.weights().subspan(node.weights);
    const auto fill = [&](const auto& form_at) {
      for (std::size_t i = 0; i < own.size(); ++i) forms[own[i]] = form_at(i);
    };
    const Semantics semantics = operator_info(node.op).semantics;
    if (id == Graph::kInputNode || id == Graph::kMemoryNode) {
      fill([&](std::size_t i) { return inputs[id == Graph::kInputNode ? i : graph.inputs() + i]; });
    } else if (semantics == Semantics::kConstant) {
      fill([&](std::size_t i) { return constant(weights[i]); });
    } else if (semantics == Semantics::kOpaque) {
      fill([](std::size_t /*i*/) { return RowForm{0, RowForm::kSeveralRows}; });
    } else if (semantics == Semantics::kLinear) {
      const std::size_t count = node.width * (graph.width(node.operands[0]) + 1);
      const auto [layer, is_new] = layers.try_emplace({node.weights, count});
      if (is_new) layer->second = number_of_weights(weights.first(count));
      const RowForm whole = applied({tag_of(node.op), layer->second}, of_node(node.operands[0]));
      fill([&](std::size_t i) { return applied({kLinearOutput, i}, {&whole, 1}); });
    } else if (semantics == Semantics::kArgMax) {
      forms[own[0]] = applied({tag_of(node.op)}, of_node(node.operands[0]));
    } else if (semantics == Semantics::kScatter) {
      const std::vector<RowForm> terms = of_node(node.operands[0]);
      std::vector<std::vector<RowForm>> sums(node.width);
      for (std::size_t i = 0; i < terms.size(); ++i) sums[node.indices[i]].push_back(terms[i]);
      fill([&](std::size_t i) { return applied({tag_of(node.op)}, sums[i]); });
    } else if (semantics != Semantics::kCopy) {
      const std::uint32_t limits = number_of_weights(weights.first(node.op == Operator::kClamp ? 2 : 0));
      std::vector<RowForm> operands(node.operands.size());
      fill([&](std::size_t i) {
        for (std::size_t o = 0; o < operands.size(); ++o) operands[o] = forms[graph.values_of(node.operands[o])[i]];
        return applied({tag_of(node.op), limits}, operands);
      });
    }
  }
  return forms;
}

std::vector<RowForm> FormTable::of_tensor(const tensors::Tensor& tensor, const Graph& graph,
                                          std::span<const RowForm> values) {
  std::vector<RowForm> forms;
  for (const auto& [slot, value] : tensor.elements)
    forms.push_back(slot ? values[graph.value_of(*slot)] : constant(value));
  return forms;
}

}  // namespace lpcheck
