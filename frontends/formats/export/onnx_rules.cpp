// The rules' graph, node for node, so that the model cannot mean anything other than what lpcheck itself runs. Only
// sums and negations are written another way, which is the same for finite states and agrees with C for the others.
#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontends/formats/export/onnx_editing.hpp"
#include "frontends/formats/export/rule_export.hpp"
#include "frontends/formats/onnx/inputs.hpp"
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
    add_metadata(kStateNamesKey, nlohmann::json(policy_.states).dump());
    for (const auto& [key, text] : policy_.provenance) {
      if (stored_kind(key)) add_metadata(key, text);
    }

    const std::vector<GraphNode>& nodes = policy_.graph.nodes();
    std::vector<bool> needed(nodes.size());
    needed[policy_.action] = true;
    for (std::size_t id = nodes.size(); id-- > 0;) {
      if (!needed[id]) continue;
      reads_states_ = reads_states_ || nodes[id].op == Operator::kGreater;
      const bool negates = nodes[id].op == Operator::kSubtract;
      for (const NodeId operand : negates ? compared_in(nodes[id].operands[1]) : nodes[id].operands)
        needed[operand] = true;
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

  void add_metadata(const std::string& key, const std::string& value) {
    onnx::StringStringEntryProto& entry = *model_.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }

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
                       onnx_model::IntegerAttributes attributes = {}) {
    return onnx_model::add_node(graph(), "", type, inputs, attributes);
  }

  std::string columns(const std::string& tensor, const std::vector<std::uint32_t>& positions) {
    return add("Gather", {tensor, indices(positions)}, {{"axis", 1}}).output(0);
  }

  std::string indicator(const char* comparison, const std::vector<std::string>& sides) {
    return add("Cast", {add(comparison, sides).output(0)}, {{"to", onnx::TensorProto::FLOAT}}).output(0);
  }

  /// The sides, two by two, of a comparison or of either of two.
  [[nodiscard]] std::vector<NodeId> compared_in(NodeId id) const {
    const GraphNode& node = policy_.graph.nodes()[id];
    if (node.op == Operator::kGreater) return node.operands;
    std::vector<NodeId> sides = compared_in(node.operands[0]);
    std::ranges::copy(compared_in(node.operands[1]), std::back_inserter(sides));
    return sides;
  }

  /// One minus "greater" would hold for a NaN.
  std::string neither(NodeId comparisons) {
    const std::vector<NodeId> sides = compared_in(comparisons);
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < sides.size(); i += 2)
      parts.push_back(indicator("LessOrEqual", {tensors_[sides[i]], tensors_[sides[i + 1]]}));
    return parts.size() == 1 ? parts.front() : add("Min", parts).output(0);
  }

  /// The same numbers for each row of the batch.
  std::string constant_rows(std::span<const double> values) {
    const std::string row = floats(values, {1, values.size()});
    if (first_state_.empty()) first_state_ = columns("state", {0});
    if (reads_states_) return add("Expand", {row, add("Shape", {first_state_}).output(0)}).output(0);
    // A model whose action reads no input would not be taken for a policy.
    return add("Where", {add("Greater", {first_state_, first_state_}).output(0), row, row}).output(0);
  }

  /// A sum reads only the states that it has terms for, since zero times an infinite state is a NaN. Neighbours that
  /// have the same states share a product.
  std::string sums(std::span<const double> weights, std::size_t count) {
    const std::size_t inputs = policy_.graph.inputs();
    const auto states_of = [&](std::size_t sum) {
      std::vector<std::uint32_t> states;
      for (std::uint32_t s = 0; s < inputs; ++s) {
        if (weights[sum * inputs + s] != 0) states.push_back(s);
      }
      return states;
    };
    std::vector<std::string> parts;
    for (std::size_t end = 0; end < count;) {
      const std::size_t begin = end;
      const std::vector<std::uint32_t> states = states_of(begin);
      std::vector<double> factors;
      for (; end < count && states_of(end) == states; ++end) {
        for (const std::uint32_t s : states) factors.push_back(weights[end * inputs + s]);
      }
      const std::span<const double> constants = weights.subspan(count * inputs + begin, end - begin);
      if (states.empty()) {
        parts.push_back(constant_rows(constants));
        continue;
      }
      const std::vector<std::string> operands{states.size() == inputs ? "state" : columns("state", states),
                                              floats(factors, {constants.size(), states.size()}),
                                              floats(constants, {constants.size()})};
      parts.push_back(add("Gemm", operands, {{"transB", 1}}).output(0));
    }
    return parts.size() == 1 ? parts.front() : add("Concat", parts, {{"axis", 1}}).output(0);
  }

  /// Gives the name of the node's tensor.
  std::string write(const GraphNode& node) {
    std::vector<std::string> in;
    for (const NodeId operand : node.operands) in.push_back(tensors_[operand]);
    const std::span<const double> weights = policy_.graph.weights().subspan(node.weights);
    switch (node.op) {
      case Operator::kInput: return "state";
      case Operator::kParameter: return floats(weights.first(node.width), {node.width});
      case Operator::kLinear: return sums(weights, node.width);
      case Operator::kGather: return columns(in[0], node.indices);
      case Operator::kConcat: return add("Concat", in, {{"axis", 1}}).output(0);
      case Operator::kSubtract: return neither(node.operands[1]);
      case Operator::kMin: return add("Min", in).output(0);
      case Operator::kMax: return add("Max", in).output(0);
      case Operator::kGreater: return indicator("Greater", in);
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
  std::string first_state_;
  bool reads_states_ = false;
};

}  // namespace

std::string onnx_of_rules(const Policy& policy) { return RuleModelWriter(policy).model(); }

}  // namespace lpcheck
