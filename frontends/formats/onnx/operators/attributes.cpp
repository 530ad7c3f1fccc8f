// The attributes of each operator that lpcheck reads, or knows to leave its results as they are.
#include <algorithm>

#include "frontends/formats/onnx/operators/call.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// Both are words with spaces between them. An attribute that is written `name=value` may have only that value.
struct KnownAttributes {
  const char* operators;
  const char* attributes;
};

constexpr std::initializer_list<KnownAttributes> kKnownAttributes{
    {"Add Sub Mul Div Pow And Or Xor Equal Greater Less", "axis broadcast"},
    {"Concat Flatten Gather GatherElements Softmax LogSoftmax OneHot Scatter", "axis"},
    {"ArgMax ArgMin", "axis keepdims select_last_index"},
    {"Attention", "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision=1"},
    {"AveragePool MaxPool Conv ConvInteger ConvTranspose FusedConv", "auto_pad dilations kernel_shape pads strides"},
    {"AveragePool", "ceil_mode count_include_pad"},
    {"MaxPool", "ceil_mode storage_order"},
    {"Conv ConvInteger ConvTranspose FusedConv", "group"},
    {"ConvTranspose", "output_padding output_shape"},
    {"FusedConv", "activation activation_params"},
    {"BatchNormalization", "epsilon is_test momentum spatial=1 training_mode"},
    {"InstanceNormalization SkipLayerNormalization GroupNormalization", "epsilon"},
    {"LayerNormalization RMSNormalization SimplifiedLayerNormalization", "axis epsilon stash_type=1 stash_type=11"},
    {"GroupNormalization", "num_groups stash_type=1 stash_type=11"},
    {"LpNormalization", "axis p"},
    // Saturation and the mode of rounding are for 8-bit floats, which are refused.
    {"Cast CastLike", "to saturate round_mode"},
    {"Celu Elu LeakyRelu Swish ThresholdedRelu QuickGelu", "alpha"},
    {"HardSigmoid", "alpha beta"},
    {"Selu", "alpha gamma"},
    {"Gelu", "approximate"},
    {"Shrink", "bias lambd"},
    {"Clip", "min max"},
    {"Constant", "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", "value"},
    {"CumSum", "exclusive reverse"},
    {"QuantizeLinear", "saturate precision=0 precision=1"},
    {"QuantizeLinear DequantizeLinear", "axis block_size output_dtype"},
    {"Dropout", "is_test ratio seed"},
    {"Einsum", "equation"},
    {"EyeLike", "dtype k"},
    {"GatherND", "batch_dims"},
    {"Gemm FusedGemm", "alpha beta broadcast transA transB"},
    {"FusedGemm", "activation activation_alpha activation_beta activation_gamma"},
    {"FusedMatMul", "alpha transA transB transBatchA transBatchB"},
    {"RNN GRU LSTM DynamicQuantizeLSTM", "activations activation_alpha activation_beta direction hidden_size"},
    {"RNN GRU LSTM", "layout output_sequence"},
    {"GRU", "linear_before_reset"},
    {"LSTM DynamicQuantizeLSTM", "input_forget=0"},
    {"If", "then_branch else_branch"},
    {"Loop", "body"},
    {"IsInf", "detect_negative detect_positive"},
    {"Mod", "fmod"},
    {"Pad", "mode pads value"},
    {"Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike", "dtype seed"},
    {"Multinomial", "sample_size"},
    {"RandomNormal RandomNormalLike", "mean scale shape"},
    {"RandomUniform RandomUniformLike", "low high shape"},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare",
     "axes keepdims noop_with_empty_axes"},
    {"Reshape", "allowzero shape"},
    {"Resize",
     "antialias=0 axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
     "keep_aspect_ratio_policy=stretch mode nearest_mode"},
    {"Upsample", "mode scales"},
    {"Scaler", "offset scale"},
    {"ScatterElements", "axis reduction"},
    {"ScatterND", "reduction"},
    {"Shape", "start end"},
    {"Slice", "axes starts ends"},
    {"Split", "axis num_outputs split"},
    {"SplitToSequence", "axis keepdims"},
    {"Squeeze Unsqueeze", "axes"},
    {"TopK", "axis k largest sorted=1"},
    {"Transpose", "perm"},
    {"Trilu", "upper"},
};

const std::map<std::string, std::vector<std::string>>& attributes_by_operator() {
  static const auto table = [] {
    std::map<std::string, std::vector<std::string>> known;
    for (const auto [operators, attributes] : kKnownAttributes) {
      for (const std::string& name : split(operators, ' '))
        std::ranges::copy(split(attributes, ' '), std::back_inserter(known[name]));
    }
    return known;
  }();
  return table;
}

}  // namespace

void require_known_attributes(const onnx::NodeProto& node) {
  const auto known = attributes_by_operator().find(node.op_type());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const std::string& name = attribute.name();
    // In the first opset, this was a hint about memory.
    if (name == "consumed_inputs") continue;
    const std::string setting = name + '=' + (attribute.has_s() ? attribute.s() : std::to_string(attribute.i()));
    bool has_other_value = false;
    const auto allows = [&](const std::string& entry) {
      has_other_value = has_other_value || entry.starts_with(name + '=');
      return entry == name || entry == setting;
    };
    if (known == attributes_by_operator().end() || std::ranges::none_of(known->second, allows))
      refuse("its attribute {} is not supported", quote(has_other_value ? setting : name));
  }
}

}  // namespace lpcheck::onnx_operators
