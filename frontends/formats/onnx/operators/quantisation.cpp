// The operators that turn reals into narrow integers and back. Their rounding is part of the graph, so a quantised
// model is evaluated and proved as the staircase that it is.
#include <limits>

#include "frontends/formats/onnx/operators/call.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// A scale or a zero point, in a shape that broadcasts to the first operand: one number, or one for each channel.
Tensor per_channel(const Call& call, std::size_t operand) {
  if (call.integer("block_size", 0) != 0) refuse("quantisation in blocks is not supported");
  if (!call.has(operand)) return Tensor::of({}, {0.0}, Type::kFloat64);
  const Tensor given = call[operand].as_real();
  if (given.elements.size() == 1) return given.reshaped({});
  const std::size_t axis = tensors::axis_index(call.integer("axis", 1), call[0].rank());
  Shape shape(call[0].shape.size() - axis, 1);
  shape[0] = call[0].shape[axis];
  return given.reshaped(shape);
}

Signal saturated(Signal whole_numbers, Type type) {
  if (!is_narrow(type)) refuse("it quantises to a type other than int8, uint8, int16 and uint16");
  return whole_numbers.clamped(limits_of(type).low, limits_of(type).high);
}

Tensor quantised(const Call& call, const Tensor& scale, const Tensor& zero_point, Type type) {
  // Constants are divided in float32, as a runtime does, since that can decide a weight that lies halfway.
  const Tensor steps = call.combine(Operator::kDivide, call[0].as_real(), scale).converted(Type::kFloat32);
  const Signal shift = zero_point.broadcast(steps.shape).signal(call.graph);
  return Tensor::of(steps.shape, saturated(steps.signal(call.graph)(Operator::kRound) + shift, type), type);
}

std::vector<Tensor> quantise(const Call& call) {
  const Type declared = onnx_model::element_type(call.integer("output_dtype", 0)).value_or(Type::kFloat32);
  const Type type = call.has(2) ? call[2].type : call.integer("output_dtype", 0) != 0 ? declared : Type::kUInt8;
  return {quantised(call, per_channel(call, 1), per_channel(call, 2), type)};
}

std::vector<Tensor> dequantise(const Call& call) {
  if (!is_integer(call[0].type)) refuse("its operand is not of an integer type");
  const Tensor centred = call.combine(Operator::kSubtract, call[0].as_real(), per_channel(call, 2));
  const std::int64_t declared = call.integer("output_dtype", 0);
  const std::optional<Type> type = declared == 0 ? call[1].type : onnx_model::element_type(declared);
  if (!type) refuse("it gives type {}, which is not supported", onnx_model::type_name(declared));
  return {call.combine(Operator::kMultiply, centred, per_channel(call, 1)).converted(*type)};
}

/// Its scale spreads the operand's range, with zero, over the 256 integers.
std::vector<Tensor> quantise_dynamically(const Call& call) {
  const Signal x = call[0].signal(call.graph);
  // In pairs, so that a wide layer takes few nodes. The middle one of an odd number meets itself.
  const auto extreme = [&](Operator op) {
    Signal rest = x;
    while (rest.width() > 1) {
      const std::size_t half = (rest.width() + 1) / 2;
      rest = rest.slice(0, half).with(op, rest.slice(rest.width() - half, half));
    }
    return rest;
  };
  const Signal below = (extreme(Operator::kMin) * -1.0)(Operator::kRelu);
  const Signal above = extreme(Operator::kMax)(Operator::kRelu);
  // An operand of zeros gives zeros at any scale, but the scale must not be zero.
  const Signal scale = ((above + below) / 255.0).clamped(std::numeric_limits<float>::min(), kInfinity);
  const Signal zero_point = saturated((below / scale)(Operator::kRound), Type::kUInt8);
  return {quantised(call, Tensor::of({}, scale), Tensor::of({}, zero_point), Type::kUInt8), Tensor::of({}, scale),
          Tensor::of({}, zero_point, Type::kUInt8)};
}

}  // namespace

Registry quantising() {
  return folding_constants({{"QuantizeLinear", quantise},
                            {"DequantizeLinear", dequantise},
                            {"DynamicQuantizeLinear", quantise_dynamically}});
}

}  // namespace lpcheck::onnx_operators
