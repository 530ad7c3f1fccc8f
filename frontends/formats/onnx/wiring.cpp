#include "frontends/formats/onnx/wiring.hpp"

#include <algorithm>
#include <cctype>

#include "frontends/formats/onnx/operators/call.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

OnnxPort port_of(const onnx::ValueInfoProto& info) {
  const auto& type = info.type().tensor_type();
  OnnxPort port{info.name(), {}, onnx_model::element_type(type.elem_type()).value_or(tensors::Type::kFloat32)};
  for (const auto& dimension : type.shape().dim()) {
    if (dimension.dim_value() < 1) port.open_axes[port.shape.size()] = dimension.dim_param();
    port.shape.push_back(std::max<std::int64_t>(dimension.dim_value(), 1));
  }
  port.has_shape = type.has_shape();
  return port;
}

bool reads_only_shapes(const onnx::NodeProto& node) {
  return is_one_of(node.op_type(), {"Shape", "Size", "EyeLike", "RandomNormalLike", "RandomUniformLike"});
}

bool only_renames(const onnx::NodeProto& node) {
  return node.input_size() > 0 && is_one_of(node.op_type(), {"Identity", "Dropout", "Cast", "Reshape", "Flatten",
                                                             "Squeeze", "Unsqueeze", "Transpose"});
}

}  // namespace

void list_captured_tensors(onnx::GraphProto& graph) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (!attribute.has_g()) continue;
      list_captured_tensors(*attribute.mutable_g());
      std::set<std::string> own{""};
      for (const onnx::ValueInfoProto& input : attribute.g().input()) own.insert(input.name());
      while (node.input_size() < attribute.g().input_size()) node.add_input("");
      const auto capture = [&](const std::string& name) {
        if (own.insert(name).second) node.add_input(name);
      };
      for (const onnx::TensorProto& stored : attribute.g().initializer()) own.insert(stored.name());
      for (const onnx::NodeProto& inner : attribute.g().node()) {
        std::ranges::for_each(inner.input(), capture);
        own.insert(inner.output().begin(), inner.output().end());
      }
      for (const onnx::ValueInfoProto& output : attribute.g().output()) capture(output.name());
    }
  }
}

bool is_weighted(const onnx::NodeProto& node) {
  const onnx::AttributeProto* body = onnx_model::attribute(node, "body");
  return onnx_operators::weighted().contains(onnx_operators::qualified_name(node)) ||
         (body != nullptr && std::ranges::any_of(body->g().node(), is_weighted));
}

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char c : name) {
    const bool starts_word = std::isalnum(before) == 0 || (std::isdigit(c) != 0) != (std::isdigit(before) != 0) ||
                             (std::isupper(c) != 0 && std::islower(before) != 0);
    before = c;
    if (std::isalnum(c) == 0) continue;
    if (starts_word) words.emplace_back();
    words.back() += static_cast<char>(std::tolower(c));
  }
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) { return is_one_of(word, words); });
}

OnnxWiring::OnnxWiring(const onnx::GraphProto& graph, const std::set<std::string>& overridden) : graph_(graph) {
  std::set<std::string> weights;
  for (const onnx::TensorProto& stored : graph.initializer()) weights.insert(stored.name());
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (weights.contains(input.name()) && !overridden.contains(input.name())) continue;
    inputs_.push_back(port_of(input));
    if (!inputs_behind_.emplace(input.name(), std::set{input.name()}).second)
      refuse("two inputs are named {}", quote(input.name()));
  }
  for (const onnx::ValueInfoProto& output : graph.output()) outputs_.push_back(port_of(output));

  // ONNX lists each node after its operands, so one pass is enough.
  for (int position = 0; position < graph.node_size(); ++position) {
    const onnx::NodeProto& node = graph.node(position);
    std::set<std::string> behind;
    bool after_weights = is_weighted(node);
    for (const std::string& operand : node.input()) {
      if (reads_only_shapes(node)) break;
      behind.insert(inputs_behind(operand).begin(), inputs_behind(operand).end());
      after_weights = after_weights || after_weights_.contains(operand);
    }
    for (const std::string& output : node.output()) {
      if (output.empty()) continue;
      if (!inputs_behind_.emplace(output, behind).second) refuse("two nodes compute {}", quote(output));
      producer_[output] = position;
      if (after_weights && !behind.empty()) after_weights_.insert(output);
    }
  }
}

const onnx::NodeProto* OnnxWiring::producer(const std::string& tensor) const {
  const auto found = producer_.find(tensor);
  return found == producer_.end() ? nullptr : &graph_.node(found->second);
}

std::vector<std::string> OnnxWiring::computed_tensors() const {
  std::vector<std::string> names;
  for (const auto& [name, position] : producer_) names.push_back(name);
  return names;
}

const std::set<std::string>& OnnxWiring::inputs_behind(const std::string& tensor) const {
  static const std::set<std::string> kNone;
  const auto found = inputs_behind_.find(tensor);
  return found == inputs_behind_.end() ? kNone : found->second;
}

std::string OnnxWiring::origin(std::string tensor) const {
  // A damaged model may have a cycle, so each step must lead to an earlier node.
  for (int before = graph_.node_size(); producer_.contains(tensor) && producer_.at(tensor) < before;) {
    before = producer_.at(tensor);
    const onnx::NodeProto& node = graph_.node(before);
    if (!only_renames(node)) break;
    tensor = node.input(0);
  }
  return tensor;
}

std::optional<std::string> OnnxWiring::dequantised_from(const std::string& tensor) const {
  const onnx::NodeProto* source = producer(origin(tensor));
  // A damaged model may have a cycle.
  for (int steps = 0; source != nullptr && source->input_size() > 0 && steps < graph_.node_size(); ++steps) {
    if (source->op_type() == "DequantizeLinear") return source->input(0);
    if (!is_one_of(source->op_type(), {"Slice", "Split", "Gather", "Expand", "Tile", "Concat", "Resize", "MaxPool"}))
      break;
    source = producer(origin(source->input(0)));
  }
  return std::nullopt;
}

std::set<int> OnnxWiring::ancestors(std::vector<std::string> tensors, Through through) const {
  std::set<int> found;
  while (!tensors.empty()) {
    const auto producer = producer_.find(tensors.back());
    tensors.pop_back();
    if (producer == producer_.end() || !found.insert(producer->second).second) continue;
    const onnx::NodeProto& node = graph_.node(producer->second);
    if (through != Through::kShapes && reads_only_shapes(node)) continue;
    if (through == Through::kLastLayer && is_weighted(node)) continue;
    tensors.insert(tensors.end(), node.input().begin(), node.input().end());
  }
  return found;
}

bool OnnxWiring::is_read_by_layer_of(const std::string& tensor, const std::string& later) const {
  const auto source = producer_.find(origin(tensor));
  if (source == producer_.end()) return false;
  std::vector<std::string> read;
  for (const int position : ancestors({later}, Through::kLastLayer)) {
    const onnx::NodeProto& node = graph_.node(position);
    if (is_weighted(node)) read.insert(read.end(), node.input().begin(), node.input().end());
  }
  return ancestors(read, Through::kValues).contains(source->second);
}

std::vector<std::string> OnnxWiring::hidden_layers(const std::string& action) const {
  std::vector<std::string> layers;
  for (const int position : ancestors({action}, Through::kValues)) {
    const onnx::NodeProto& node = graph_.node(position);
    if (!is_weighted(node)) continue;
    const auto operand =
        std::ranges::find_if(node.input(), [&](const std::string& input) { return after_weights_.contains(input); });
    if (operand == node.input().end()) continue;
    std::string layer = origin(*operand);
    // These integers have another scale at each step, so the responses are the reals that they stand for.
    const onnx::NodeProto* source = producer(layer);
    if (source != nullptr && source->op_type() == "DynamicQuantizeLinear" && source->input_size() > 0)
      layer = origin(source->input(0));
    std::erase(layers, layer);
    layers.push_back(layer);
  }
  return layers;
}

}  // namespace lpcheck
