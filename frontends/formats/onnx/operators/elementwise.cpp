// Activations and the other functions of one number.
#include "frontends/formats/onnx/operators/elementwise.hpp"

#include <cmath>
#include <numbers>

#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

using enum Operator;

Signal positive(Signal x) { return x(kRelu); }
Signal negative(Signal x) { return x.clamped(-kInfinity, 0); }
/// One neuron is bounded far more tightly than its parts are.
Signal elu(Signal x, double alpha) { return alpha == 1 ? x(kElu) : positive(x) + (negative(x)(kExp) - 1.0) * alpha; }
Signal swish(Signal x, double alpha) { return x * (alpha == 1 ? x : x * alpha)(kSigmoid); }

Signal gelu(Signal x, bool by_tanh) {
  const Signal curve =
      by_tanh ? ((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi))(kTanh) : (x / std::numbers::sqrt2)(kErf);
  return x * (curve + 1.0) * 0.5;
}

/// `values` where `x` exceeds the threshold, and otherwise 0.
Signal above(Signal x, double threshold, Signal values) {
  return (x - threshold).select(values, {x.graph, x.graph->filled(x.width(), 0)});
}

Signal shrink(Signal x, const Call& call) {
  const double threshold = call.real("lambd", 0.5);
  const double bias = call.real("bias", 0);
  const Signal upper = above(x, threshold, x - bias);
  return upper + above(x * -1.0, threshold, x + bias);
}

/// By the half angle, which has no pole at the ends.
Signal arc_sine(Signal x) { return (x / ((x(kSquare) * -1.0 + 1.0)(kSqrt) + 1.0))(kAtan)*2.0; }

/// Of the magnitude, since the sum cancels for a negative number.
Signal area_sine(Signal x) {
  const Signal root = (x(kSquare) + 1.0)(kSqrt);
  const Signal magnitude = (x(kAbs) + root)(kLog);
  return x.select(magnitude, magnitude * -1.0);
}

/// Half of e^x plus `sign` times e^-x.
Signal hyperbolic(Signal x, double sign) {
  const Signal rising = x(kExp);
  return (rising + (x * -1.0)(kExp)*sign) * 0.5;
}

Signal sign_of(Signal x) {
  const Signal is_positive = x.with(kGreater, 0.0);
  return is_positive - (x * -1.0).with(kGreater, 0.0);
}

/// The operand, with the bias that ONNX Runtime may have fused into its activation.
Signal biased(Signal x, const Call& call) {
  return call.has(1) ? call.combine(kAdd, call[0], call[1]).signal(call.graph) : x;
}

void add_function(Registry& registry, const std::string& name,
                  const std::function<Signal(Signal, const Call&)>& lower) {
  const bool keeps_integers = name == "Relu" || name == "Abs" || name == "Neg" || name == "Sign";
  registry[name] = [lower, keeps_integers](const Call& call) {
    if (!keeps_integers) refuse_rounding(call);
    return std::vector{Tensor::of(call[0].shape, lower(call[0].signal(call.graph), call), call[0].type)};
  };
}

void add_activations(Registry& registry) {
  const std::initializer_list<std::pair<const char*, Signal (*)(Signal, const Call&)>> activations{
      {"LeakyRelu", [](Signal x, const Call& call) { return positive(x) + negative(x) * call.real("alpha", 0.01F); }},
      {"Elu", [](Signal x, const Call& call) { return elu(x, call.real("alpha", 1)); }},
      {"Selu",
       [](Signal x, const Call& call) {
         return elu(x, call.real("alpha", 1.6732632F)) * call.real("gamma", 1.0507010F);
       }},
      {"Celu",
       [](Signal x, const Call& call) {
         const double alpha = call.real("alpha", 1);
         return alpha == 1 ? x(kElu) : positive(x) + ((negative(x) / alpha)(kExp)-1.0) * alpha;
       }},
      {"HardSigmoid",
       [](Signal x, const Call& call) {
         return (x * call.real("alpha", 0.2F) + call.real("beta", 0.5)).clamped(0, 1);
       }},
      {"ThresholdedRelu", [](Signal x, const Call& call) { return above(x, call.real("alpha", 1), x); }},
      {"Shrink", shrink},
      {"Swish", [](Signal x, const Call& call) { return swish(x, call.real("alpha", 1)); }},
      {"Gelu", [](Signal x, const Call& call) { return gelu(x, call.text("approximate", "none") == "tanh"); }},
      {"com.microsoft.QuickGelu", [](Signal x, const Call& call) { return swish(x, call.real("alpha", 1.702F)); }},
      {"com.microsoft.Gelu", [](Signal x, const Call& /*call*/) { return gelu(x, false); }},
      {"com.microsoft.BiasGelu", [](Signal x, const Call& call) { return gelu(biased(x, call), false); }},
      {"com.microsoft.FastGelu", [](Signal x, const Call& call) { return gelu(biased(x, call), true); }}};
  for (const auto& [name, lower] : activations) add_function(registry, name, lower);

  registry["PRelu"] = [](const Call& call) {
    refuse_rounding(call);
    const Signal x = call[0].signal(call.graph);
    // Before opset 7, there was one slope for each channel.
    Shape shape = call[1].shape;
    if (call.opset < 7 && call[1].rank() == 1 && call[0].rank() > 2) shape.resize(call[0].shape.size() - 1, 1);
    const Tensor slopes = tensors::trainable(call.graph, call[1].reshaped(shape));
    const Tensor leak = call.combine(kMultiply, Tensor::of(call[0].shape, negative(x), call[0].type), slopes);
    return std::vector{call.combine(kAdd, Tensor::of(call[0].shape, positive(x), call[0].type), leak)};
  };
}

void add_plain_functions(Registry& registry) {
  const std::initializer_list<std::pair<const char*, Operator>> direct{{"Tanh", kTanh},
                                                                       {"Sigmoid", kSigmoid},
                                                                       {"Softplus", kSoftplus},
                                                                       {"Exp", kExp},
                                                                       {"Log", kLog},
                                                                       {"Sqrt", kSqrt},
                                                                       {"Sin", kSin},
                                                                       {"Cos", kCos},
                                                                       {"Atan", kAtan},
                                                                       {"Erf", kErf},
                                                                       {"Relu", kRelu},
                                                                       {"Abs", kAbs},
                                                                       {"Reciprocal", kReciprocal},
                                                                       {"Round", kRound}};
  for (const auto& entry : direct)
    add_function(registry, entry.first, [op = entry.second](Signal x, const Call& /*call*/) { return x(op); });

  const std::initializer_list<std::pair<const char*, Signal (*)(Signal)>> composed{
      {"Neg", [](Signal x) { return x * -1.0; }},
      {"Sign", sign_of},
      {"Floor", rounded_down},
      {"Ceil", [](Signal x) { return rounded_down(x * -1.0) * -1.0; }},
      {"Softsign", [](Signal x) { return x / (x(kAbs) + 1.0); }},
      {"Mish", [](Signal x) { return x * x(kSoftplus)(kTanh); }},
      {"HardSwish", [](Signal x) { return x * (x / 6.0 + 0.5).clamped(0, 1); }},
      {"Tan", [](Signal x) { return x(kSin) / x(kCos); }},
      {"Asin", arc_sine},
      {"Acos", [](Signal x) { return arc_sine(x) * -1.0 + std::numbers::pi / 2; }},
      {"Sinh", [](Signal x) { return hyperbolic(x, -1); }},
      {"Cosh", [](Signal x) { return hyperbolic(x, 1); }},
      {"Asinh", area_sine},
      {"Acosh", [](Signal x) { return (x + (x(kSquare) - 1.0)(kSqrt))(kLog); }},
      {"Atanh", [](Signal x) { return ((x + 1.0)(kLog) - (x * -1.0 + 1.0)(kLog)) * 0.5; }}};
  for (const auto& entry : composed)
    add_function(registry, entry.first, [lower = entry.second](Signal x, const Call& /*call*/) { return lower(x); });
}

}  // namespace

Signal rounded_down(Signal x) {
  const Signal nearest = x(kRound);
  return nearest - nearest.with(kGreater, x);
}

Signal rounded_towards_zero(Signal x) {
  const Signal of_positive = rounded_down(positive(x));
  return of_positive - rounded_down(positive(x * -1.0));
}

void refuse_rounding(const Call& call) {
  if (is_integer(call[0].type) && !call[0].is_constant())
    refuse("it rounds a result of integers that depend on the input");
}

Registry elementwise() {
  Registry registry;
  add_activations(registry);
  add_plain_functions(registry);
  return folding_constants(std::move(registry));
}

}  // namespace lpcheck::onnx_operators
