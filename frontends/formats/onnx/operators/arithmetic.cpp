// Operators of two numbers or more, and casts.
#include <algorithm>
#include <cmath>

#include "frontends/formats/onnx/operators/elementwise.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

Signal raised(Signal x, double exponent) {
  if (exponent < 0) return raised(x, -exponent)(Operator::kReciprocal);
  if (exponent == 0) return {x.graph, x.graph->filled(x.width(), 1)};
  if (exponent == 1) return x;
  if (exponent == 0.5) return x(Operator::kSqrt);
  if (exponent != std::floor(exponent)) return (x(Operator::kLog) * exponent)(Operator::kExp);
  const Signal even = raised(x, std::floor(exponent / 2))(Operator::kSquare);
  return std::fmod(exponent, 2) == 0 ? even : even * x;
}

/// By a logarithm, so a negative base gives no number.
Tensor computed_power(const Call& call) {
  if (is_integer(call[0].type)) refuse("it has an exponent that depends on the input, and a base of integers");
  const Tensor logarithm = Tensor::of(call[0].shape, call[0].signal(call.graph)(Operator::kLog));
  const Tensor scaled = call.combine(Operator::kMultiply, logarithm, call[1].as_real());
  return Tensor::of(scaled.shape, scaled.signal(call.graph)(Operator::kExp), call[0].type);
}

Tensor power(const Call& call) {
  if (onnx_model::attribute(call.node, "axis") != nullptr)
    refuse("it broadcasts as before opset 7; export with a newer one");
  if (!call[1].is_constant()) return computed_power(call);
  Tensor result = call[0].broadcast(call[1].shape);
  const std::vector<double> exponents = call[1].broadcast(call[0].shape).values();
  std::map<double, Shape> positions_of;
  for (std::size_t i = 0; i < exponents.size(); ++i) {
    if (!std::isfinite(exponents[i])) refuse("its exponent is {}", exponents[i]);
    positions_of[exponents[i]].push_back(static_cast<std::int64_t>(i));
  }
  const Tensor bases = result.reshaped({std::ssize(exponents)});
  for (const auto& [exponent, positions] : positions_of) {
    if (exponent < 0 || exponent != std::floor(exponent)) refuse_rounding(call);
    const Tensor part = bases.picked(0, positions);
    const Tensor powers = part.is_constant() ? part : Tensor::of(part.shape, raised(part.signal(call.graph), exponent));
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const auto [slot, value] = powers.elements[i];
      result.elements[static_cast<std::size_t>(positions[i])] = {slot, slot ? 0 : std::pow(value, exponent)};
    }
  }
  return result;
}

Tensor clip(const Call& call) {
  const auto limit = [&](std::size_t operand, const char* name, double otherwise) {
    return call.has(operand) ? call[operand].reshaped({}) : Tensor::of({}, {call.real(name, otherwise)});
  };
  const Tensor low = limit(1, "min", -kInfinity);
  const Tensor high = limit(2, "max", kInfinity);
  if (!low.is_constant() || !high.is_constant() || !(low.values()[0] < high.values()[0]))
    return call.combine(Operator::kMin, call.combine(Operator::kMax, call[0], low), high);
  return Tensor::of(call[0].shape, call[0].signal(call.graph).clamped(low.values()[0], high.values()[0]), call[0].type);
}

/// Joins all operands from the left.
template <Operator kOperator>
Tensor chain_of(const Call& call) {
  Tensor result = call[0];
  for (std::size_t i = 1; i < call.operands.size(); ++i) result = call.combine(kOperator, result, call[i]);
  return result;
}

Tensor mean_of_operands(const Call& call) {
  return call.combine(Operator::kDivide, chain_of<Operator::kAdd>(call),
                      Tensor::scalar(static_cast<double>(call.operands.size())));
}

Tensor whole_quotient(const Call& call, Signal (*rounded)(Signal)) {
  const Tensor quotient = call.combine(Operator::kDivide, call[0].as_real(), call[1].as_real());
  return Tensor::of(quotient.shape, rounded(quotient.signal(call.graph)), call[0].type);
}

Tensor divide(const Call& call) {
  const bool is_computed = !call[0].is_constant() || !call[1].is_constant();
  return is_computed && is_integer(call[0].type) ? whole_quotient(call, rounded_towards_zero)
                                                 : chain_of<Operator::kDivide>(call);
}

/// It has the sign of the divisor, or with `fmod` that of the dividend.
Tensor remainder_of(const Call& call) {
  const Tensor times = whole_quotient(call, call.integer("fmod", 0) != 0 ? rounded_towards_zero : rounded_down);
  return call.combine(Operator::kSubtract, call[0], call.combine(Operator::kMultiply, times, call[1]));
}

bool may_round(const Graph& graph, const Tensor& tensor, Type type) {
  if (!is_integer(tensor.type)) return precision_of(type) > precision_of(tensor.type);
  if (is_integer(type) || type == Type::kFloat64 || tensor.type == Type::kBool) return false;
  // The position of a highest score is small, whatever its type.
  const auto is_choice = [&](const tensors::Element& element) {
    return element.slot && graph.nodes()[graph.slot_of(graph.value_of(*element.slot)).node].op == Operator::kArgMax;
  };
  return tensors::limits_of(tensor.type).high > std::ldexp(1.0, format_of(precision_of(type)).digits) &&
         !std::ranges::all_of(tensor.elements, is_choice);
}

Tensor cast(const Call& call) {
  const std::optional<Type> type = onnx_model::element_type(call.integer("to", 0));
  if (!type) refuse("it casts to type {}, which is not supported", onnx_model::type_name(call.integer("to", 0)));
  return cast_to(call, call[0], *type);
}

}  // namespace

Tensor cast_to(const Call& call, const Tensor& tensor, Type type) {
  if (!tensor.is_constant() && may_round(call.graph, tensor, type)) {
    const NodeId narrowed = call.graph.cast(tensor.signal(call.graph).node, precision_of(type));
    return Tensor::of(tensor.shape, Signal{&call.graph, narrowed}, type);
  }
  if (tensor.is_constant() || tensor.type == type || !is_integer(type)) return tensor.converted(type);
  if (type == Type::kBool) {
    const Tensor above = call.combine(Operator::kGreater, tensor, Tensor::scalar(0));
    return call.combine(Operator::kMax, above, call.combine(Operator::kGreater, Tensor::scalar(0), tensor));
  }
  if (is_integer(tensor.type)) return tensor.converted(type);
  return Tensor::of(tensor.shape, rounded_towards_zero(tensor.signal(call.graph)), Type::kInt64).converted(type);
}

Registry arithmetic() {
  Registry registry = folding_constants(single_results({{"Add", chain_of<Operator::kAdd>},
                                                        {"Sum", chain_of<Operator::kAdd>},
                                                        {"Sub", chain_of<Operator::kSubtract>},
                                                        {"Mul", chain_of<Operator::kMultiply>},
                                                        {"Min", chain_of<Operator::kMin>},
                                                        {"Max", chain_of<Operator::kMax>},
                                                        {"Mean", mean_of_operands},
                                                        {"Div", divide},
                                                        {"Mod", remainder_of},
                                                        {"Pow", power},
                                                        {"Clip", clip}}));
  registry.merge(single_results(
      {{"Cast", cast}, {"CastLike", [](const Call& call) { return cast_to(call, call[0], call[1].type); }}}));
  return registry;
}

}  // namespace lpcheck::onnx_operators
