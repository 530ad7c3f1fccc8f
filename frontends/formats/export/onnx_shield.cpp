#include "frontends/formats/export/onnx_shield.hpp"

#include <algorithm>
#include <limits>

#include "frontends/formats/export/onnx_editing.hpp"
#include "frontends/formats/onnx/model.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

const onnx::ValueInfoProto& shielded_output(const onnx::ModelProto& model, const PolicyFile& file) {
  // The first with Where, and with Min and Max that broadcast.
  constexpr std::int64_t kLeastOpset = 9;
  for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
    if ((set.domain().empty() || set.domain() == "ai.onnx") && set.version() < kLeastOpset)
      refuse("{} has opset {}, and a shield needs {}; export it again", file.name, set.version(), kLeastOpset);
  }
  const std::string& action = file.binding.action;
  for (const onnx::ValueInfoProto& output : model.graph().output()) {
    if (action != output.name() && action != "deterministic(" + output.name() + ")") continue;
    const int type = output.type().tensor_type().elem_type();
    if (type == onnx::TensorProto::FLOAT || type == onnx::TensorProto::DOUBLE || type == onnx::TensorProto::FLOAT16)
      return output;
  }
  refuse("{}: a shield needs an action that is a whole output of real numbers, and {} is not", file.name,
         quote(action));
}

bool has_rows_of(const onnx::ValueInfoProto& port, std::size_t width) {
  const onnx::TensorShapeProto& shape = port.type().tensor_type().shape();
  return shape.dim_size() == 2 && shape.dim(1).dim_value() == static_cast<std::int64_t>(width);
}

class ShieldWriter {
 public:
  explicit ShieldWriter(const PolicyFile& file)
      : file_(file), model_(onnx_model::self_contained(file)), output_(shielded_output(model_, file)) {
    // The model may have a shield already.
    const auto has_prefix = [&](const onnx::NodeProto& node) {
      return std::ranges::any_of(node.output(), [&](const std::string& name) { return name.starts_with(prefix_); });
    };
    while (std::ranges::any_of(model_.graph().node(), has_prefix)) prefix_ += "again/";
  }

  std::string model_with(const Graph& shield) && {
    const std::string raw = prefix_ + "unshielded";
    auto& nodes = *model_.mutable_graph()->mutable_node();
    const int own_nodes = nodes.size();
    int after_action = 0;
    for (int n = 0; n < own_nodes; ++n) {
      if (std::ranges::count(nodes[n].output(), output_.name()) > 0) after_action = n + 1;
      std::ranges::replace(*nodes[n].mutable_output(), output_.name(), raw);
    }
    const std::size_t actions = file_.binding.action_width;
    std::vector<std::string> parts{as_rows(output_, raw, actions)};
    for (const Binding::Input& input :
         shield.inputs() > actions ? file_.binding.inputs : std::vector<Binding::Input>()) {
      const auto port = std::ranges::find(model_.graph().input(), input.name, &onnx::ValueInfoProto::name);
      parts.push_back(as_rows(*port, input.name, input.width));
    }
    std::vector<std::string> tensors{parts.size() == 1 ? parts.front() : add("Concat", parts, {{"axis", 1}}), ""};
    for (const GraphNode& node : std::span(shield.nodes()).subspan(tensors.size())) {
      std::vector<std::string> operands;
      for (const NodeId operand : node.operands) operands.push_back(tensors[operand]);
      tensors.push_back(write(node, operands, shield.weights().subspan(node.weights)));
    }
    if (!has_rows_of(output_, actions)) add("Reshape", {tensors.back(), add("Shape", {raw})});
    nodes.rbegin()->set_output(0, output_.name());
    // Whatever else is computed from the action, such as the joints' targets, must come from the shielded one.
    std::rotate(nodes.pointer_begin() + after_action, nodes.pointer_begin() + own_nodes, nodes.pointer_end());
    return model_.SerializeAsString();
  }

 private:
  std::string add(const char* type, const std::vector<std::string>& inputs,
                  onnx_model::IntegerAttributes attributes = {}) {
    return onnx_model::add_node(*model_.mutable_graph(), prefix_, type, inputs, attributes).output(0);
  }

  /// A Constant node, since later fine-tuning may change an initialiser.
  template <typename Number>
  std::string constant(std::span<const Number> values) {
    onnx::NodeProto& node = onnx_model::add_node(*model_.mutable_graph(), prefix_, "Constant", {});
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name("value");
    attribute.set_type(onnx::AttributeProto::TENSOR);
    onnx::TensorProto& tensor = *attribute.mutable_t();
    tensor.add_dims(std::ssize(values));
    if constexpr (std::is_integral_v<Number>) {
      tensor.set_data_type(onnx::TensorProto::INT64);
      for (const Number value : values) tensor.add_int64_data(value);
      return node.output(0);
    } else {
      tensor.set_data_type(onnx::TensorProto::FLOAT);
      onnx_model::overwrite(tensor, {values.begin(), values.end()});
      return in_type_of_action(node.output(0), onnx::TensorProto::FLOAT);
    }
  }

  std::string in_type_of_action(const std::string& tensor, int type) {
    const int wanted = output_.type().tensor_type().elem_type();
    return type == wanted ? tensor : add("Cast", {tensor}, {{"to", wanted}});
  }

  /// With a row for each member of the batch.
  std::string as_rows(const onnx::ValueInfoProto& port, const std::string& tensor, std::size_t width) {
    const std::vector<std::int64_t> shape{-1, static_cast<std::int64_t>(width)};
    return in_type_of_action(
        has_rows_of(port, width) ? tensor : add("Reshape", {tensor, constant<std::int64_t>(shape)}),
        port.type().tensor_type().elem_type());
  }

  std::string write(const GraphNode& node, const std::vector<std::string>& in, std::span<const double> weights) {
    switch (node.op) {
      case Operator::kParameter: return constant(weights.first(node.width));
      case Operator::kGather: return add("Gather", {in[0], constant<std::uint32_t>(node.indices)}, {{"axis", 1}});
      case Operator::kConcat: return add("Concat", in, {{"axis", 1}});
      case Operator::kAdd: return add("Add", in);
      case Operator::kMultiply: return add("Mul", in);
      case Operator::kMin: return add("Min", in);
      case Operator::kMax: return add("Max", in);
      case Operator::kSelect:
        return add("Where", {add("Greater", {in[0], constant<double>(std::vector{0.0})}), in[1], in[2]});
      default: throw SelfCheckError("a shield has an operator that cannot be written");
    }
  }

  const PolicyFile& file_;
  onnx::ModelProto model_;
  const onnx::ValueInfoProto& output_;
  std::string prefix_ = "shield/";
};

}  // namespace

int digits_of_shield(const PolicyFile& file) {
  constexpr int kDigitsOfFloat16 = 11;
  const onnx::ModelProto model = onnx_model::parse(file.onnx->bytes, file.name);
  const bool is_half = shielded_output(model, file).type().tensor_type().elem_type() == onnx::TensorProto::FLOAT16;
  return is_half ? kDigitsOfFloat16 : std::numeric_limits<float>::digits;
}

std::string onnx_with_shield(const PolicyFile& file, const Graph& shield) {
  return ShieldWriter(file).model_with(shield);
}

}  // namespace lpcheck
