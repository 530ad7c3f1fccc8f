#include "lib/proof/equations.hpp"

#include "lib/support/error.hpp"

namespace lpcheck::proof {
namespace {

std::optional<double> constant_of(const Graph& graph, ValueId value) {
  const Slot slot = graph.slot_of(value);
  const GraphNode& node = graph.nodes()[slot.node];
  return node.op == Operator::kParameter ? std::optional(graph.weights()[node.weights + slot.index]) : std::nullopt;
}

/// Nothing unless the element is an affine function of the node's operands.
std::optional<Sum> affine_sum(const Graph& graph, const GraphNode& node, std::uint32_t element) {
  const auto operand = [&](std::size_t which) { return graph.value_of({node.operands[which], element}); };
  Sum sum;
  if (node.op == Operator::kParameter) {
    sum.constant = graph.weights()[node.weights + element];
  } else if (node.op == Operator::kLinear) {
    const std::span<const ValueId> inputs = graph.values_of(node.operands[0]);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      sum.add(inputs[i], graph.weights()[node.weights + element * inputs.size() + i]);
    sum.constant = graph.weights()[node.weights + node.width * inputs.size() + element];
  } else if (node.op == Operator::kScatter) {
    for (std::uint32_t from = 0; from < node.indices.size(); ++from) {
      if (node.indices[from] == element) sum.add(graph.value_of({node.operands[0], from}), 1);
    }
  } else if (node.op == Operator::kAdd || node.op == Operator::kSubtract) {
    sum.add(operand(0), 1);
    sum.add(operand(1), node.op == Operator::kAdd ? 1 : -1);
  } else if (node.op == Operator::kMultiply && constant_of(graph, operand(0))) {
    sum.add(operand(1), *constant_of(graph, operand(0)));
  } else if (node.op == Operator::kMultiply && constant_of(graph, operand(1))) {
    sum.add(operand(0), *constant_of(graph, operand(1)));
  } else if (node.op == Operator::kDivide && constant_of(graph, operand(1))) {
    sum.add(operand(0), 1 / *constant_of(graph, operand(1)));
    sum.is_rounded = std::fma(sum.runs[0].weights[0], *constant_of(graph, operand(1)), -1) != 0;
  } else {
    return std::nullopt;
  }
  return sum;
}

}  // namespace

void Sum::add(ValueId value, double weight) {
  if (runs.empty() || runs.back().first + runs.back().weights.size() != value) runs.push_back({value});
  runs.back().weights.push_back(weight);
}

Equation Equations::read(const Graph& graph, ValueId value) {
  const auto [id, element] = graph.slot_of(value);
  const GraphNode& node = graph.nodes()[id];
  if (std::optional<Sum> sum = affine_sum(graph, node, element)) return {value, std::move(*sum)};

  Equation equation{value};
  std::optional<Function> function;
  if (node.op == Operator::kMin || node.op == Operator::kMax) {
    // max(a, b) is b + max(a - b, 0), and likewise min.
    const double slope_above = node.op == Operator::kMax ? 1 : 0;
    function.emplace(LinearPieces{{-kUnbounded, {1 - slope_above, 0}}, {0, {slope_above, 0}}});
    equation.added = graph.value_of({node.operands[1], element});
    equation.argument.add(*equation.added, -1);
  } else {
    function = Function::of(node.op, graph.weights().subspan(std::min(node.weights, graph.weights().size())));
  }
  if (!function) refuse("the proof checker does not know the network's operator {}", operator_info(node.op).name);
  equation.argument.add(graph.value_of({node.operands[0], element}), 1);
  equation.function = &functions_.emplace_back(std::move(*function));
  return equation;
}

Equations::Equations(const Graph& graph, std::span<const ValueId> wanted) : value_count_(graph.value_count()) {
  std::vector<bool> needed(value_count_);
  for (const ValueId value : wanted) needed.at(value) = true;
  for (auto value = static_cast<ValueId>(value_count_); value-- > graph.inputs();) {
    if (!needed[value]) continue;
    Equation& equation = equations_.emplace_back(read(graph, value));
    equation.rounding = rounding_of(graph, graph.slot_of(value));
    if (equation.function != nullptr) activations_.push_back(value);
    for (const Sum::Run& run : equation.argument.runs)
      std::fill_n(needed.begin() + run.first, run.weights.size(), true);
  }
  std::ranges::reverse(equations_);
  std::ranges::reverse(activations_);
}

}  // namespace lpcheck::proof
