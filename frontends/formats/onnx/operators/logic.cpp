// Comparisons and logic. A truth value is 0 or 1, so "and" is a minimum and "or" a maximum.
#include "frontends/formats/onnx/operators/logic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace lpcheck::onnx_operators {
namespace {

/// Beyond what any policy computes, so that the bounds settle a comparison with it at once. The answers below are right
/// for every operand, whatever this is.
constexpr double kFar = 1e30;

Tensor exceeds(const Call& call, const Tensor& a, const Tensor& b) { return call.combine(Operator::kGreater, a, b); }

Tensor either(const Call& call, const Tensor& a, const Tensor& b) { return call.combine(Operator::kMax, a, b); }

/// Only NaN fails both comparisons.
Tensor is_number(const Call& call, const Tensor& x) {
  if (!x.is_constant())
    return either(call, exceeds(call, x, Tensor::scalar(-kFar)), exceeds(call, Tensor::scalar(kFar), x));
  std::vector<double> truths = x.values();
  for (double& value : truths) value = std::isnan(value) ? 0 : 1;
  return Tensor::of(x.shape, truths, Type::kBool);
}

/// Only infinity is large, yet no larger than its half.
Tensor is_plus_infinity(const Call& call, const Tensor& x) {
  const Tensor half = call.combine(Operator::kMultiply, x, Tensor::scalar(0.5));
  return both(call, exceeds(call, x, Tensor::scalar(kFar)), negated(call, exceeds(call, x, half)));
}

Tensor is_infinite(const Call& call) {
  if (call[0].is_constant()) {
    std::vector<double> truths = call[0].values();
    for (double& value : truths)
      value = std::isinf(value) && call.integer(value > 0 ? "detect_positive" : "detect_negative", 1) != 0 ? 1 : 0;
    return Tensor::of(call[0].shape, truths, Type::kBool);
  }
  Tensor found = Tensor::scalar(0, Type::kBool).broadcast(call[0].shape);
  for (const double sign : {1, -1}) {
    if (call.integer(sign > 0 ? "detect_positive" : "detect_negative", 1) == 0) continue;
    found =
        either(call, found, is_plus_infinity(call, call.combine(Operator::kMultiply, call[0], Tensor::scalar(sign))));
  }
  return found;
}

/// A comparison with NaN is false, even one that is the negation of another.
Tensor unless_nan(const Call& call, Tensor truth) {
  for (const Tensor* operand : {&call[0], &call[1]}) {
    if (!is_integer(operand->type) && !operand->is_constant()) truth = both(call, truth, is_number(call, *operand));
  }
  return truth;
}

Tensor differs(const Call& call, const Tensor& a, const Tensor& b) {
  return either(call, exceeds(call, a, b), exceeds(call, b, a));
}

Tensor equal(const Call& call) {
  const bool is_computed = !call[0].is_constant() || !call[1].is_constant();
  if (is_computed && is_integer(call[0].type) && call.integer("broadcast", 0) == 0)
    return is_between(call, call[0], call[1], call[1]);
  return unless_nan(call, negated(call, differs(call, call[0], call[1])));
}

}  // namespace

Tensor negated(const Call& call, const Tensor& truth) {
  return tensors::combine(call.graph, Operator::kSubtract, Tensor::scalar(1, Type::kBool), truth);
}

Tensor both(const Call& call, const Tensor& a, const Tensor& b) { return call.combine(Operator::kMin, a, b); }

Tensor is_between(const Call& call, const Tensor& integer, const Tensor& low, const Tensor& high) {
  const auto rounds_above = [&](const Tensor& limit, double shift) {
    return exceeds(call, integer, call.combine(Operator::kAdd, limit.as_real(), Tensor::scalar(shift)));
  };
  const Tensor from_low = rounds_above(low, -0.5);
  return both(call, from_low, negated(call, rounds_above(high, 0.5)));
}

Tensor chosen(const Call& call, const Tensor& condition, const Tensor& then, const Tensor& otherwise) {
  const Shape shape = tensors::common_shape(condition.shape, tensors::common_shape(then.shape, otherwise.shape));
  if (!condition.is_constant()) {
    const auto signal = [&](const Tensor& operand) { return operand.broadcast(shape).signal(call.graph); };
    const std::array signals{signal(condition), signal(then), signal(otherwise)};
    return Tensor::of(shape, signals[0].select(signals[1], signals[2]),
                      is_integer(otherwise.type) ? otherwise.type : then.type);
  }
  const std::vector<double> truths = condition.broadcast(shape).values();
  const Tensor others = otherwise.broadcast(shape);
  Tensor result = then.broadcast(shape);
  for (std::size_t i = 0; i < truths.size(); ++i) {
    if (truths[i] == 0) result.elements[i] = others.elements[i];
  }
  return result;
}

Registry logic() {
  return single_results({
      {"Greater", [](const Call& call) { return exceeds(call, call[0], call[1]); }},
      {"Less", [](const Call& call) { return exceeds(call, call[1], call[0]); }},
      {"GreaterOrEqual",
       [](const Call& call) { return unless_nan(call, negated(call, exceeds(call, call[1], call[0]))); }},
      {"LessOrEqual",
       [](const Call& call) { return unless_nan(call, negated(call, exceeds(call, call[0], call[1]))); }},
      {"Equal", equal},
      {"Not", [](const Call& call) { return negated(call, call[0]); }},
      {"And", [](const Call& call) { return both(call, call[0], call[1]); }},
      {"Or", [](const Call& call) { return either(call, call[0], call[1]); }},
      {"Xor", [](const Call& call) { return differs(call, call[0], call[1]); }},
      {"IsNaN", [](const Call& call) { return negated(call, is_number(call, call[0])); }},
      {"IsInf", is_infinite},
      {"Where", [](const Call& call) { return chosen(call, call[0], call[1], call[2]); }},
  });
}

}  // namespace lpcheck::onnx_operators
