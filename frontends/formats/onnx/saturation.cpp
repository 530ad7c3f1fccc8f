#include "frontends/formats/onnx/saturation.hpp"
#include "lib/support/text.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

/// The other factor may be any uint8, since int8 activations are shifted into that type.
bool pair_saturates(double a, double b) { return 255 * (a + b) > 32767 || 255 * (a + b) < -32768; }

/// The weights of one output lie `stride` apart, in runs of `length`.
bool neighbours_saturate(const std::vector<double>& weights, std::size_t stride, std::size_t length) {
  for (std::size_t i = 0; i + stride < weights.size(); ++i) {
    if (i / stride % length + 1 < length && pair_saturates(weights[i], weights[i + stride])) return true;
  }
  return false;
}

/// Where a runtime reorders them, any two of a run may meet.
bool any_two_saturate(std::vector<double> weights, std::size_t length) {
  for (std::size_t first = 0; first + length <= weights.size(); first += length)
    std::ranges::sort(std::span(weights).subspan(first, length));
  return neighbours_saturate(weights, 1, length);
}

bool may_saturate(const onnx::NodeProto& node, const tensors::Tensor& weights, bool is_rearranged) {
  if (weights.type != tensors::Type::kInt8 || weights.elements.empty() || weights.rank() == 0) return false;
  if (!weights.is_constant()) return true;
  const auto extent = [&](std::size_t from_end) {
    return static_cast<std::size_t>(weights.shape[weights.shape.size() - from_end]);
  };
  const std::size_t count = weights.elements.size();
  if (is_rearranged || node.op_type() == "ConvTranspose") return any_two_saturate(weights.values(), count);
  if (is_one_of(node.op_type(), {"Conv", "ConvInteger", "FusedConv"}))
    return any_two_saturate(weights.values(), count / static_cast<std::size_t>(weights.shape[0]));
  if (weights.rank() == 1 || onnx_model::integer(node, "transB", 0) != 0)
    return neighbours_saturate(weights.values(), 1, extent(1));
  return neighbours_saturate(weights.values(), extent(1), extent(2));
}

/// The wiring does not reach into a branch or a loop, so there any matrix of int8 is taken to be weights.
std::optional<std::string> saturating_in_bodies(const onnx::NodeProto& node, const OnnxWiring& wiring,
                                                const OnnxLowering& lowered) {
  for (const onnx::AttributeProto& body : node.attribute()) {
    for (const onnx::NodeProto& inner : body.g().node()) {
      for (const std::string& input : inner.input()) {
        const std::string name = wiring.dequantised_from(input).value_or(input);
        const tensors::Tensor* weights = lowered.find(name);
        if (weights != nullptr && weights->rank() > 1 && weights->is_constant() && may_saturate(inner, *weights, true))
          return name;
      }
      if (std::optional<std::string> name = saturating_in_bodies(inner, wiring, lowered)) return name;
    }
  }
  return std::nullopt;
}

/// The tensors of integers that a runtime would multiply 8-bit activations by.
std::vector<std::string> integer_weights_of(const onnx::NodeProto& node, const OnnxWiring& wiring,
                                            const OnnxLowering& lowered) {
  if (node.op_type() == "DynamicQuantizeLSTM" && node.input_size() > 2) return {node.input(1), node.input(2)};
  if (node.op_type().ends_with("Integer")) return {node.input(1)};
  const std::optional<std::string> activations = wiring.dequantised_from(node.input(0));
  const std::optional<std::string> weights = wiring.dequantised_from(node.input(1));
  const tensors::Tensor* integers = activations ? lowered.find(*activations) : nullptr;
  if (integers == nullptr || !weights || tensors::limits_of(integers->type).high > UINT8_MAX) return {};
  return {*weights};
}

}  // namespace

std::optional<std::string> saturating_weights(const OnnxWiring& wiring, const OnnxLowering& lowered) {
  for (const onnx::NodeProto& node : wiring.graph().node()) {
    const auto is_computed = [&](const std::string& output) {
      return lowered.find(output) != nullptr && !output.empty() && !lowered.find(output)->is_constant();
    };
    if (std::ranges::none_of(node.output(), is_computed)) continue;
    if (std::optional<std::string> name = saturating_in_bodies(node, wiring, lowered)) return name;
    if (!is_weighted(node) || node.input_size() < 2) continue;
    for (const std::string& name : integer_weights_of(node, wiring, lowered)) {
      const tensors::Tensor* weights = lowered.find(name);
      const bool is_rearranged =
          wiring.dequantised_from(node.input(1)) && wiring.producer(node.input(1))->op_type() != "DequantizeLinear";
      if (weights != nullptr && may_saturate(node, *weights, is_rearranged)) return name;
    }
  }
  return std::nullopt;
}

}  // namespace lpcheck
