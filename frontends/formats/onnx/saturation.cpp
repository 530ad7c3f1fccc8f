#include "frontends/formats/onnx/saturation.hpp"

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

/// The integers behind a tensor, if DequantizeLinear makes it.
std::optional<std::string> dequantised_from(const OnnxWiring& wiring, const std::string& tensor) {
  const onnx::NodeProto* source = wiring.producer(wiring.origin(tensor));
  if (source == nullptr || source->op_type() != "DequantizeLinear" || source->input_size() == 0) return std::nullopt;
  return source->input(0);
}

bool may_saturate(const onnx::NodeProto& node, const tensors::Tensor& weights, bool is_rearranged) {
  if (weights.type != tensors::Type::kInt8 || weights.elements.empty() || weights.rank() == 0) return false;
  if (!weights.is_constant()) return true;
  const auto extent = [&](std::size_t from_end) {
    return static_cast<std::size_t>(weights.shape[weights.shape.size() - from_end]);
  };
  const std::size_t count = weights.elements.size();
  if (is_rearranged || node.op_type() == "ConvTranspose") return any_two_saturate(weights.values(), count);
  if (node.op_type() == "Conv")
    return any_two_saturate(weights.values(), count / static_cast<std::size_t>(weights.shape[0]));
  if (weights.rank() == 1 || onnx_model::integer(node, "transB", 0) != 0)
    return neighbours_saturate(weights.values(), 1, extent(1));
  return neighbours_saturate(weights.values(), extent(1), extent(2));
}

}  // namespace

std::optional<std::string> saturating_weights(const OnnxWiring& wiring, const OnnxLowering& lowered) {
  for (const onnx::NodeProto& node : wiring.graph().node()) {
    if (!is_weighted(node) || node.input_size() < 2 || node.output_size() == 0) continue;
    const tensors::Tensor* result = lowered.find(node.output(0));
    if (result == nullptr || result->is_constant()) continue;
    const bool is_of_integers = node.op_type() == "MatMulInteger";
    if (!is_of_integers && !dequantised_from(wiring, node.input(0))) continue;
    const std::optional<std::string> name = is_of_integers ? node.input(1) : dequantised_from(wiring, node.input(1));
    const tensors::Tensor* weights = name ? lowered.find(*name) : nullptr;
    const bool is_rearranged = !is_of_integers && wiring.origin(node.input(1)) != node.input(1);
    if (weights != nullptr && may_saturate(node, *weights, is_rearranged)) return name;
  }
  return std::nullopt;
}

}  // namespace lpcheck
