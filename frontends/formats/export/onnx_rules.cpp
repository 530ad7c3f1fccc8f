// The rules' graph, node for node, so that the model cannot mean anything other than what lpcheck itself runs.
#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "frontends/formats/export/rule_export.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class RuleModelWriter {
 public:
  explicit RuleModelWriter(const Policy& policy) : policy_(policy), tensors_(policy.graph.nodes().size()) {}

  std::string model() && {
    constexpr int kIrVersion = 7;
    constexpr int kOpset = 13;
    model_.set_ir_version(kIrVersion);
    model_.add_opset_import()->set_version(kOpset);
    model_.set_producer_name("lpcheck");
    model_.set_doc_string("The states, in order: " + printable(join(policy_.states, ", ")));
    graph().set_name("rules");

    const std::vector<GraphNode>& nodes = policy_.graph.nodes();
    std::vector<bool> needed(nodes.size());
    needed[policy_.action] = true;
    for (std::size_t id = nodes.size(); id-- > 0;) {
      for (const NodeId operand : nodes[id].operands) needed[operand] = needed[operand] || needed[id];
    }
    for (std::size_t id = 0; id < nodes.size(); ++id) {
      if (needed[id]) tensors_[id] = write(nodes[id]);
    }
    const GraphNode& action = nodes[policy_.action];
    add("Identity", {tensors_[policy_.action]}).set_output(0, "action");

    declare(*graph().add_input(), "state", policy_.graph.inputs());
    declare(*graph().add_output(), "action",
            action.op == Operator::kArgMax ? std::nullopt : std::optional(action.width));
    return model_.SerializeAsString();
  }

 private:
  onnx::GraphProto& graph() { return *model_.mutable_graph(); }

  /// Without a width it is a choice.
  static void declare(onnx::ValueInfoProto& value, const char* name, std::optional<std::size_t> width) {
    value.set_name(name);
    onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
    type.set_elem_type(width ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
    type.mutable_shape()->add_dim()->set_dim_param("batch");
    if (width) type.mutable_shape()->add_dim()->set_dim_value(static_cast<std::int64_t>(*width));
  }

  onnx::TensorProto& initialiser(onnx::TensorProto::DataType type, std::initializer_list<std::size_t> shape) {
    onnx::TensorProto& tensor = *graph().add_initializer();
    tensor.set_name(fmt::format("constant_{}", graph().initializer_size()));
    tensor.set_data_type(type);
    for (const std::size_t size : shape) tensor.add_dims(static_cast<std::int64_t>(size));
    return tensor;
  }

  std::string floats(std::span<const double> values, std::initializer_list<std::size_t> shape) {
    onnx::TensorProto& tensor = initialiser(onnx::TensorProto::FLOAT, shape);
    for (const double value : values) tensor.add_float_data(static_cast<float>(value));
    return tensor.name();
  }

  std::string indices(const std::vector<std::uint32_t>& positions) {
    onnx::TensorProto& tensor = initialiser(onnx::TensorProto::INT64, {positions.size()});
    for (const std::uint32_t position : positions) tensor.add_int64_data(position);
    return tensor.name();
  }

  onnx::NodeProto& add(const char* type, const std::vector<std::string>& inputs,
                       std::initializer_list<std::pair<const char*, int>> attributes = {}) {
    onnx::NodeProto& node = *graph().add_node();
    node.set_op_type(type);
    for (const std::string& input : inputs) node.add_input(input);
    node.add_output(fmt::format("{}_{}", lower_case(type), graph().node_size()));
    for (const auto& [name, value] : attributes) {
      onnx::AttributeProto& attribute = *node.add_attribute();
      attribute.set_name(name);
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(value);
    }
    return node;
  }

  /// Gives the name of the node's tensor.
  std::string write(const GraphNode& node) {
    std::vector<std::string> in;
    for (const NodeId operand : node.operands) in.push_back(tensors_[operand]);
    const std::span<const double> weights = policy_.graph.weights().subspan(node.weights);
    const std::size_t inputs = policy_.graph.inputs();
    switch (node.op) {
      case Operator::kInput: return "state";
      case Operator::kParameter: return floats(weights.first(node.width), {node.width});
      case Operator::kLinear:
        in.push_back(floats(weights.first(node.width * inputs), {node.width, inputs}));
        in.push_back(floats(weights.subspan(node.width * inputs, node.width), {node.width}));
        return add("Gemm", in, {{"transB", 1}}).output(0);
      case Operator::kGather: return add("Gather", {in[0], indices(node.indices)}, {{"axis", 1}}).output(0);
      case Operator::kConcat: return add("Concat", in, {{"axis", 1}}).output(0);
      case Operator::kSubtract: return add("Sub", in).output(0);
      case Operator::kMin: return add("Min", in).output(0);
      case Operator::kMax: return add("Max", in).output(0);
      case Operator::kGreater:
        return add("Cast", {add("Greater", in).output(0)}, {{"to", onnx::TensorProto::FLOAT}}).output(0);
      case Operator::kSelect:
        in[0] = add("Greater", {in[0], floats(std::vector{0.0}, {})}).output(0);
        return add("Where", in).output(0);
      case Operator::kClamp:
        return add("Clip", {in[0], floats(weights.first(1), {}), floats(weights.subspan(1, 1), {})}).output(0);
      case Operator::kArgMax: return add("ArgMax", in, {{"axis", 1}, {"keepdims", 0}}).output(0);
      default: throw SelfCheckError("a policy of rules has an operator that cannot be exported");
    }
  }

  const Policy& policy_;
  onnx::ModelProto model_;
  /// By node.
  std::vector<std::string> tensors_;
};

}  // namespace

std::string onnx_of_rules(const Policy& policy) { return RuleModelWriter(policy).model(); }

}  // namespace lpcheck
