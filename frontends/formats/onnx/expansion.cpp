#include "frontends/formats/onnx/expansion.hpp"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "frontends/formats/onnx/operators/call.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using NodeList = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// The ONNX library that we link may be older than these fields, so they are read by number.
constexpr int kOverloadOfNode = 8;
constexpr int kDefaultsOfFunction = 11;
constexpr int kOverloadOfFunction = 13;

std::vector<std::string> field_bytes(const google::protobuf::MessageLite& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  std::ignore = fields.ParseFromString(message.SerializeAsString());
  std::vector<std::string> found;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() == number && field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      found.emplace_back(field.length_delimited());
  }
  return found;
}

/// Puts a function's nodes in the terms of one call.
class FunctionCall {
 public:
  FunctionCall(const onnx::FunctionProto& function, const onnx::NodeProto& call, std::string prefix)
      : prefix_(std::move(prefix)) {
    if (call.input_size() > function.input_size() || call.output_size() > function.output_size())
      refuse("function {} is called with more operands or results than it has", quote(function.name()));
    for (int i = 0; i < function.input_size(); ++i)
      names_[function.input(i)] = i < call.input_size() ? call.input(i) : "";
    std::set<std::string> known(function.attribute().begin(), function.attribute().end());
    for (const std::string& bytes : field_bytes(function, kDefaultsOfFunction)) {
      onnx::AttributeProto standard;
      if (!standard.ParseFromString(bytes)) refuse("function {} is damaged", quote(function.name()));
      attributes_[*known.insert(standard.name()).first] = standard;
    }
    for (const onnx::AttributeProto& given : call.attribute()) {
      if (!known.contains(given.name()))
        refuse("function {} has no attribute {}", quote(function.name()), quote(given.name()));
      attributes_[given.name()] = given;
    }

    nodes_ = function.node();
    for (int i = 0; i < call.output_size(); ++i) {
      if (call.output(i).empty() || names_.emplace(function.output(i), call.output(i)).second) continue;
      // It gives back an operand, or one result twice.
      onnx::NodeProto& copy = *nodes_.Add() = onnx_operators::node_of("Identity");
      copy.add_input(function.output(i));
      copy.add_output(fmt::format("result {}", i));
      names_[copy.output(0)] = call.output(i);
    }
    rename_nodes(nodes_);
  }

  [[nodiscard]] NodeList nodes() && { return std::move(nodes_); }

 private:
  void rename(std::string& name) const {
    if (!name.empty()) name = names_.contains(name) ? names_.at(name) : prefix_ + name;
  }

  void rename_nodes(NodeList& nodes) const {
    for (onnx::NodeProto& node : nodes) {
      for (std::string& name : *node.mutable_input()) rename(name);
      for (std::string& name : *node.mutable_output()) rename(name);
      google::protobuf::RepeatedPtrField<onnx::AttributeProto> written;
      written.Swap(node.mutable_attribute());
      for (onnx::AttributeProto& attribute : written) {
        if (attribute.has_g()) rename_body(*attribute.mutable_g());
        const bool refers = !attribute.ref_attr_name().empty();
        if (refers && !attributes_.contains(attribute.ref_attr_name())) continue;
        (*node.add_attribute() = refers ? attributes_.at(attribute.ref_attr_name()) : attribute)
            .set_name(attribute.name());
      }
    }
  }

  void rename_body(onnx::GraphProto& body) const {
    for (onnx::ValueInfoProto& input : *body.mutable_input()) rename(*input.mutable_name());
    for (onnx::ValueInfoProto& output : *body.mutable_output()) rename(*output.mutable_name());
    for (onnx::TensorProto& stored : *body.mutable_initializer()) rename(*stored.mutable_name());
    rename_nodes(*body.mutable_node());
  }

  std::string prefix_;
  std::map<std::string, std::string> names_;
  std::map<std::string, onnx::AttributeProto> attributes_;
  NodeList nodes_;
};

/// An operator on quantised values. Each of its operands, and its result, has a scale and a zero point.
struct QuantisedOperator {
  const char* plain;
  /// Where each operand stands, with those two after it. With none, operands follow the result's two to the end.
  std::vector<int> operands;
  /// Where the result's two stand.
  int result = 0;
  /// Where its bias of int32 stands, if it can have one. That has the product of the operands' scales.
  int bias = 0;
};

const std::map<std::string, QuantisedOperator>& quantised_operators() {
  static const std::map<std::string, QuantisedOperator> kOperators{
      {"QLinearMatMul", {"MatMul", {0, 3}, 6}},
      {"QLinearConv", {"Conv", {0, 3}, 6, 8}},
      {"com.microsoft.QGemm", {"Gemm", {0, 3}, 7, 6}},
      {"com.microsoft.QLinearAdd", {"Add", {0, 3}, 6}},
      {"com.microsoft.QLinearMul", {"Mul", {0, 3}, 6}},
      {"com.microsoft.QLinearSigmoid", {"Sigmoid", {0}, 3}},
      {"com.microsoft.QLinearLeakyRelu", {"LeakyRelu", {0}, 3}},
      {"com.microsoft.QLinearAveragePool", {"AveragePool", {0}, 3}},
      {"com.microsoft.QLinearGlobalAveragePool", {"GlobalAveragePool", {0}, 3}},
      {"com.microsoft.QLinearConcat", {"Concat", {}, 0}}};
  return kOperators;
}

void add_dequantised(const onnx::NodeProto& node, QuantisedOperator form, NodeList& nodes) {
  if (node.output_size() != 1) refuse("operator {} must have one output", node.op_type());
  const auto input = [&](int i) { return i < node.input_size() ? node.input(i) : ""; };
  const auto add = [&](const char* type, const std::vector<std::string>& operands, std::int64_t axis) {
    onnx::NodeProto& added = *nodes.Add() = onnx_operators::node_of(type);
    for (const std::string& operand : operands) added.add_input(operand);
    added.add_output(fmt::format("{}/{}_{}", node.output(0), type, nodes.size()));
    if (axis == 1) return added.output(0);
    added.add_attribute()->set_name("axis");
    added.mutable_attribute(0)->set_i(axis);
    return added.output(0);
  };
  onnx::NodeProto plain = onnx_operators::node_of(form.plain);
  plain.set_name(node.name());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.name() != "channels_last" || attribute.i() != 0) *plain.add_attribute() = attribute;
  }
  if (form.operands.empty()) {
    for (int i = 2; i < node.input_size(); i += 3) form.operands.push_back(i);
  }
  // Weights may have a scale for each of the layer's outputs.
  const bool has_outputs_first = plain.op_type() == "Conv" || onnx_model::integer(node, "transB", 0) != 0;
  for (const int i : form.operands)
    plain.add_input(add("DequantizeLinear", {input(i), input(i + 1), input(i + 2)}, has_outputs_first ? 0 : -1));
  if (form.bias != 0 && !input(form.bias).empty()) {
    if (onnx_model::real(node, "alpha", 1) != 1) refuse("operator QGemm: an alpha beside a bias is not supported");
    plain.add_input(add("DequantizeLinear", {input(form.bias), add("Mul", {input(1), input(4)}, 1)}, -1));
  }
  const bool gives_reals = input(form.result).empty();
  plain.add_output(gives_reals ? node.output(0) : node.output(0) + "/real");
  *nodes.Add() = plain;
  if (gives_reals) return;
  // Without a zero point, the type would be the operand's, which is not known yet.
  if (input(form.result + 1).empty()) refuse("operator {}: its result has no zero point", node.op_type());
  add("QuantizeLinear", {plain.output(0), input(form.result), input(form.result + 1)}, 1);
  nodes.rbegin()->set_output(0, node.output(0));
}

class NodeExpander {
 public:
  explicit NodeExpander(const onnx::ModelProto& model) {
    for (const onnx::FunctionProto& function : model.functions())
      functions_[{function.domain(), function.name()}][join(field_bytes(function, kOverloadOfFunction), "")] =
          &function;
  }

  void expand(NodeList& nodes, std::size_t depth) {
    constexpr std::size_t kDeepestCall = 64;
    if (depth > kDeepestCall) refuse("its functions call each other more than {} deep", kDeepestCall);
    NodeList written;
    written.Swap(&nodes);
    for (onnx::NodeProto& node : written) {
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) expand(*attribute.mutable_g()->mutable_node(), depth + 1);
      }
      const std::string name = onnx_operators::qualified_name(node);
      if (name == "com.microsoft.QuantizeLinear" || name == "com.microsoft.DequantizeLinear") node.clear_domain();
      if (const auto form = quantised_operators().find(name); form != quantised_operators().end()) {
        add_dequantised(node, form->second, nodes);
      } else if (const onnx::FunctionProto* function = function_of(node)) {
        NodeList inner = called(*function, node);
        expand(inner, depth + 1);
        for (onnx::NodeProto& each : inner) *nodes.Add() = std::move(each);
      } else {
        *nodes.Add() = std::move(node);
      }
    }
  }

 private:
  /// A runtime prefers its own operator to a function of the same name.
  [[nodiscard]] const onnx::FunctionProto* function_of(const onnx::NodeProto& node) const {
    const auto overloads = functions_.find({node.domain(), node.op_type()});
    if (overloads == functions_.end() || onnx_operators::all_operators().contains(onnx_operators::qualified_name(node)))
      return nullptr;
    const auto found = overloads->second.find(join(field_bytes(node, kOverloadOfNode), ""));
    return found == overloads->second.end() ? nullptr : found->second;
  }

  NodeList called(const onnx::FunctionProto& function, const onnx::NodeProto& call) {
    constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
    bytes_ += function.ByteSizeLong() + call.ByteSizeLong() * static_cast<std::size_t>(function.node_size());
    if (bytes_ > kMostBytes) refuse("the calls of its functions exceed {} MiB in all", kMostBytes >> 20U);
    return FunctionCall(function, call, fmt::format("{}_{}/", function.name(), calls_++)).nodes();
  }

  /// By domain and name, and then by overload.
  std::map<std::pair<std::string, std::string>, std::map<std::string, const onnx::FunctionProto*>> functions_;
  std::size_t calls_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

void expand_nodes(onnx::ModelProto& model) { NodeExpander(model).expand(*model.mutable_graph()->mutable_node(), 0); }

}  // namespace lpcheck
