#include "lib/bounds/circuit.hpp"

#include "lib/support/error.hpp"

namespace lpcheck {

std::vector<Slot> slots_of(const Graph& graph, NodeId node) {
  std::vector<Slot> slots;
  for (std::uint32_t i = 0; i < graph.width(node); ++i) slots.push_back({node, i});
  return slots;
}

std::vector<ValueId> Circuit::ancestry(std::span<const ValueId> wanted) const {
  std::vector<bool> needed(values_.size());
  for (const ValueId id : wanted) needed[id] = true;
  std::vector<ValueId> order;
  for (auto id = static_cast<ValueId>(values_.size()); id-- > 0;) {
    if (!needed[id]) continue;
    order.push_back(id);
    for (const ValueId operand : values_[id].operands) needed[operand] = true;
  }
  std::ranges::reverse(order);
  return order;
}

ValueId Circuit::add(Value value) {
  values_.push_back(std::move(value));
  return static_cast<ValueId>(values_.size() - 1);
}

ValueId Circuit::affine(std::vector<ValueId> operands, std::vector<double> weights, double bias) {
  if (weights == std::vector{1.0} && bias == 0) return operands.front();
  return add({Value::Kind::kAffine, std::move(operands), std::move(weights), bias});
}

ValueId Circuit::curve(Curve function, ValueId operand) {
  // ONNX writes a clip without a bound as one at infinity.
  const double reach = function.kind == Curve::Kind::kAtLeast ? -function.limit : function.limit;
  if (function.is_clamp() && reach > kLargestValue) return operand;
  return add({.kind = Value::Kind::kCurve, .operands = {operand}, .curve = function});
}

ValueId Circuit::sum(ValueId a, ValueId b, double sign) {
  if (!is_constant(b)) return affine({a, b}, {1, sign}, 0);
  const double bias = sign * values_[b].constant;
  const Value& first = values_[a];
  const bool lacks_bias = first.kind == Value::Kind::kAffine && first.constant == 0;
  return lacks_bias ? affine(first.operands, first.weights, bias) : affine({a}, {1}, bias);
}

ValueId Circuit::product(ValueId a, ValueId b) {
  if (a == b) return curve({Curve::Kind::kSquare}, a);
  for (const auto& [x, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (is_constant(other)) return affine({x}, {values_[other].constant}, 0);
    const Value& factor = values_[other];
    if (factor.kind == Value::Kind::kCurve && factor.curve.kind == Curve::Kind::kSigmoid && factor.operands[0] == x)
      return curve({Curve::Kind::kSilu}, x);
  }
  return add({Value::Kind::kProduct, {a, b}});
}

ValueId Circuit::extreme(Curve::Kind clamp, ValueId a, ValueId b) {
  if (is_constant(a)) std::swap(a, b);
  if (is_constant(b)) return curve({clamp, values_[b].constant}, a);
  // Written as two clamps, max(x, -x) keeps its sign under intervals, so that 1 / (1 + |x|) stays defined.
  const Value& second = values_[b];
  if (second.operands == std::vector{a} && second.weights == std::vector{-1.0} && second.constant == 0) {
    const ValueId own_side = curve({clamp, 0}, a);
    return sum(own_side, curve({clamp, 0}, b), 1);
  }
  return sum(curve({clamp, 0}, sum(a, b, -1)), b, 1);
}

ValueId Circuit::arg_max(std::span<const ValueId> scores) {
  ValueId best = scores.front();
  ValueId position = constant(0);
  for (std::size_t i = 1; i < scores.size(); ++i) {
    position = add({Value::Kind::kChoice, {sum(scores[i], best, -1), position, constant(static_cast<double>(i))}});
    best = extreme(Curve::Kind::kAtLeast, best, scores[i]);
  }
  return position;
}

ValueId Circuit::elementwise(Operator op, ValueId a, ValueId b) {
  static const std::map<Operator, Curve::Kind> kCurves{{Operator::kTanh, Curve::Kind::kTanh},
                                                       {Operator::kSigmoid, Curve::Kind::kSigmoid},
                                                       {Operator::kSoftplus, Curve::Kind::kSoftplus},
                                                       {Operator::kExp, Curve::Kind::kExp},
                                                       {Operator::kLog, Curve::Kind::kLog},
                                                       {Operator::kSqrt, Curve::Kind::kSqrt},
                                                       {Operator::kSin, Curve::Kind::kSin},
                                                       {Operator::kCos, Curve::Kind::kCos},
                                                       {Operator::kErf, Curve::Kind::kErf}};
  switch (op) {
    case Operator::kAdd: return sum(a, b, 1);
    case Operator::kSubtract: return sum(a, b, -1);
    case Operator::kMultiply: return product(a, b);
    case Operator::kGreater: return add({Value::Kind::kChoice, {sum(a, b, -1), constant(0), constant(1)}});
    case Operator::kDivide:
      // Only a power of two has a reciprocal that is a double.
      if (is_constant(b) && std::fma(1 / values_[b].constant, values_[b].constant, -1) == 0)
        return affine({a}, {1 / values_[b].constant}, 0);
      return product(a, curve({Curve::Kind::kReciprocal}, b));
    case Operator::kMin: return extreme(Curve::Kind::kAtMost, a, b);
    case Operator::kMax: return extreme(Curve::Kind::kAtLeast, a, b);
    default:
      if (!kCurves.contains(op)) refuse("it has layers for images, which cannot be bounded over a box of states");
      return curve({kCurves.at(op)}, a);
  }
}

std::vector<ValueId> Circuit::lower(const Graph& graph, const GraphNode& node,
                                    const std::vector<std::vector<ValueId>>& nodes) {
  const std::span<const double> weights = graph.weights().subspan(std::min(node.weights, graph.weights().size()));
  std::vector<ValueId> operand;
  for (const NodeId part : node.operands) operand.insert(operand.end(), nodes[part].begin(), nodes[part].end());
  if (node.op == Operator::kConcat) return operand;
  if (node.op == Operator::kArgMax) return {arg_max(operand)};
  std::vector<std::vector<ValueId>> scattered(node.op == Operator::kScatter ? node.width : 0);
  for (std::size_t i = 0; !scattered.empty() && i < operand.size(); ++i)
    scattered[node.indices[i]].push_back(operand[i]);

  std::vector<ValueId> result;
  for (std::size_t i = 0; i < node.width; ++i) {
    if (node.op == Operator::kParameter) {
      result.push_back(constant(weights[i]));
    } else if (node.op == Operator::kLinear) {
      const std::span<const double> row = weights.subspan(i * operand.size(), operand.size());
      result.push_back(affine(operand, {row.begin(), row.end()}, weights[operand.size() * node.width + i]));
    } else if (node.op == Operator::kGather) {
      result.push_back(operand[node.indices[i]]);
    } else if (node.op == Operator::kSelect) {
      result.push_back(add({Value::Kind::kChoice, {operand[i], operand[2 * node.width + i], operand[node.width + i]}}));
    } else if (node.op == Operator::kScatter) {
      result.push_back(affine(scattered[i], std::vector(scattered[i].size(), 1.0), 0));
    } else {
      const bool fits = operand.size() == node.width * node.operands.size();
      result.push_back(elementwise(node.op, fits ? operand[i] : 0, fits ? nodes[node.operands.back()][i] : 0));
    }
  }
  return result;
}

std::vector<ValueId> Circuit::add_graph(const Graph& graph, const std::vector<ValueId>& inputs,
                                        std::span<const Slot> wanted) {
  if (graph.is_recurrent() || graph.inputs() != inputs.size()) throw SelfCheckError("a graph does not fit its circuit");
  std::vector<bool> needed(graph.nodes().size());
  for (const Slot slot : wanted) needed[slot.node] = true;
  for (std::size_t id = needed.size(); id-- > 0;) {
    for (const NodeId operand : graph.nodes()[id].operands) needed[operand] = needed[operand] || needed[id];
  }
  std::vector<std::vector<ValueId>> nodes(needed.size());
  nodes[Graph::kInputNode] = inputs;
  for (NodeId id = Graph::kMemoryNode + 1; id < nodes.size(); ++id) {
    if (needed[id]) nodes[id] = lower(graph, graph.nodes()[id], nodes);
  }
  std::vector<ValueId> result;
  for (const Slot slot : wanted) result.push_back(nodes[slot.node][slot.index]);
  applications_.push_back({graph, inputs, {wanted.begin(), wanted.end()}, result});
  return result;
}

}  // namespace lpcheck
