// Layers that standardise their input, by its own statistics or by stored ones.
#include <cmath>

#include "frontends/formats/onnx/operators/reduction.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// `shift` may be null.
Tensor scale_and_shift(const Call& call, const Tensor& x, const Tensor& scale, const Tensor* shift) {
  const Tensor scaled = call.combine(Operator::kMultiply, x, tensors::trainable(call.graph, scale));
  return shift != nullptr ? call.combine(Operator::kAdd, scaled, tensors::trainable(call.graph, *shift)) : scaled;
}

/// The shape in which a list of so many numbers lines up with the first operand's second axis.
Shape by_channel(const Call& call) {
  if (call[0].rank() < 2 || call[0].elements.empty()) refuse("its input has no channels");
  Shape shape(call[0].shape.size() - 1, 1);
  shape[0] = call[0].shape[1];
  return shape;
}

Signal root_mean_square(const Reduction& over, Signal x, double epsilon) {
  return (over.mean(x(Operator::kSquare)) + epsilon)(Operator::kSqrt);
}

/// Over the axes from `axis` on: the standardised tensor, its mean and the reciprocal of its deviation.
std::vector<Tensor> standardised(const Call& call, const Tensor& tensor, std::int64_t axis, double epsilon) {
  const Reduction over(call.graph, tensor.shape, axes_from(axis, tensor.rank()));
  const Signal x = tensor.signal(call.graph);
  const Signal mean = over.mean(x);
  const Signal centred = x - over.spread(mean);
  const Signal deviation = root_mean_square(over, centred, call.real("epsilon", epsilon));
  return {Tensor::of(tensor.shape, centred / over.spread(deviation), tensor.type),
          over.result(mean, call, Type::kFloat32), over.result(deviation(Operator::kReciprocal), call, Type::kFloat32)};
}

std::vector<Tensor> layer_normalisation(const Call& call) {
  std::vector<Tensor> outputs = standardised(call, call[0], call.integer("axis", -1), 1e-5F);
  outputs[0] = scale_and_shift(call, outputs[0], call[1], call.optional(2));
  return outputs;
}

/// ONNX Runtime's fusion of a residual connection with the normalisation after it. Its last output is the sum.
std::vector<Tensor> skip_layer_normalisation(const Call& call) {
  Tensor sum = call.combine(Operator::kAdd, call[0], call[1]);
  if (call.has(4)) sum = call.combine(Operator::kAdd, sum, call[4]);
  std::vector<Tensor> outputs = standardised(call, sum, -1, 1e-12F);
  outputs[0] = scale_and_shift(call, outputs[0], call[2], call.optional(3));
  outputs.push_back(sum);
  return outputs;
}

Tensor rms_normalisation(const Call& call) {
  const Reduction over(call.graph, call[0].shape, axes_from(call.integer("axis", -1), call[0].rank()));
  const Signal x = call[0].signal(call.graph);
  const Signal normal = x / over.spread(root_mean_square(over, x, call.real("epsilon", 1e-5F)));
  return scale_and_shift(call, Tensor::of(call[0].shape, normal, call[0].type), call[1], nullptr);
}

Tensor normalised_in_groups(const Call& call, std::int64_t groups) {
  const Shape channels = by_channel(call);
  if (groups < 1 || channels[0] % groups != 0) refuse("its {} channels do not make {} groups", channels[0], groups);
  const std::int64_t rows = call[0].shape[0] * groups;
  const Tensor normal = standardised(call, call[0].reshaped({rows, std::ssize(call[0].elements) / rows}), 1, 1e-5F)[0];
  // Before opset 21, GroupNormalization had one scale and one shift for each group.
  const auto per_channel = [&](const Tensor& given) {
    if (std::ssize(given.elements) == channels[0]) return given.reshaped(channels);
    return given.reshaped({groups, 1}).broadcast({groups, channels[0] / groups}).reshaped(channels);
  };
  const Tensor shift = per_channel(call[2]);
  return scale_and_shift(call, normal.reshaped(call[0].shape), per_channel(call[1]), &shift);
}

Tensor batch_normalisation(const Call& call) {
  // Before opset 14, asking for the statistics is what turns training on.
  if (call.integer("training_mode", 0) != 0 || call.node.output_size() > 1)
    refuse("it is in training mode; export after model.eval()");
  const Shape channels = by_channel(call);
  std::vector<double> scales = call[4].values();
  for (double& variance : scales) variance = 1 / std::sqrt(variance + call.real("epsilon", 1e-5F));
  const Tensor centred = call.combine(Operator::kSubtract, call[0], call[3].reshaped(channels));
  const Tensor shift = call[2].reshaped(channels);
  return scale_and_shift(call, call.combine(Operator::kMultiply, centred, Tensor::of(channels, scales)),
                         call[1].reshaped(channels), &shift);
}

/// A vector of zeros stays as it is.
Tensor lp_normalisation(const Call& call) {
  const std::int64_t order = call.integer("p", 2);
  if (order != 1 && order != 2) refuse("its order is {}, not 1 or 2", order);
  const Reduction over(call.graph, call[0].shape, {call.integer("axis", -1)});
  const Signal x = call[0].signal(call.graph);
  const Signal norm =
      over.spread(order == 1 ? over.sum(x(Operator::kAbs)) : over.sum(x(Operator::kSquare))(Operator::kSqrt));
  return Tensor::of(call[0].shape, norm.select(x / norm, x), call[0].type);
}

Tensor scaler(const Call& call) {
  const auto listed = [&](const char* name) {
    const std::vector<double> values = onnx_model::numbers(call.node, name, call.directory);
    return Tensor::of({std::ssize(values)}, values);
  };
  const Tensor centred = call.combine(Operator::kSubtract, call[0].converted(Type::kFloat32), listed("offset"));
  return call.combine(Operator::kMultiply, centred, listed("scale"));
}

}  // namespace

Registry normalisations() {
  Registry registry = single_results({
      {"BatchNormalization", batch_normalisation},
      {"InstanceNormalization", [](const Call& call) { return normalised_in_groups(call, by_channel(call)[0]); }},
      {"GroupNormalization",
       [](const Call& call) { return normalised_in_groups(call, call.integer("num_groups", 0)); }},
      {"RMSNormalization", rms_normalisation},
      {"SimplifiedLayerNormalization", rms_normalisation},
      {"LpNormalization", lp_normalisation},
      {"Scaler", scaler},
  });
  registry["LayerNormalization"] = layer_normalisation;
  registry["com.microsoft.SkipLayerNormalization"] = skip_layer_normalisation;
  return folding_constants(std::move(registry));
}

}  // namespace lpcheck::onnx_operators
