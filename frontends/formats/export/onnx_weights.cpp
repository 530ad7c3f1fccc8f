// On its way into the graph a tensor may be transposed, reshaped or cast. Rather than retrace that, the model is read
// once more with each weight replaced by its own position. Where those numbers turn up in the graph is where the
// weights went.
#include "frontends/formats/export/onnx_weights.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "frontends/formats/onnx/model.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

/// The float32 and float64 tensors by name, be they initialisers or the values of Constant nodes.
std::map<std::string, onnx::TensorProto*> real_tensors(onnx::ModelProto& model) {
  std::map<std::string, onnx::TensorProto*> found;
  for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) found[tensor.name()] = &tensor;
  for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    if (node.op_type() == "Constant" && node.output_size() == 1 && node.attribute_size() == 1 &&
        node.attribute(0).has_t())
      found[node.output(0)] = node.mutable_attribute(0)->mutable_t();
  }
  std::erase_if(found, [](const auto& entry) {
    return entry.second->data_type() != onnx::TensorProto::FLOAT &&
           entry.second->data_type() != onnx::TensorProto::DOUBLE;
  });
  return found;
}

void overwrite(onnx::TensorProto& tensor, const std::vector<double>& values) {
  tensor.clear_external_data();
  tensor.clear_data_location();
  tensor.clear_raw_data();
  tensor.clear_float_data();
  tensor.clear_double_data();
  for (const double value : values) {
    if (tensor.data_type() == onnx::TensorProto::FLOAT) {
      tensor.add_float_data(static_cast<float>(value));
    } else {
      tensor.add_double_data(value);
    }
  }
}

}  // namespace

struct OnnxWeightWriter::Model {
  onnx::ModelProto proto;
  std::size_t weights = 0;
  /// For each element of a tensor, its position among the graph's weights.
  std::map<std::string, std::vector<std::size_t>> positions;
};

OnnxWeightWriter::OnnxWeightWriter(const PolicyFile& file) : model_(std::make_unique<Model>()) {
  const OnnxSource& source = *file.onnx;
  const Graph& graph = file.policy.graph;
  model_->proto = onnx_model::parse(source.bytes, file.name);
  model_->weights = graph.weights().size();
  for (const auto& [name, tensor] : real_tensors(model_->proto)) {
    if (tensor->data_location() == onnx::TensorProto::EXTERNAL)
      overwrite(*tensor, onnx_model::values(*tensor, source.directory));
  }
  if (!onnx_model::external_files(model_->proto).empty())
    refuse("{} keeps tensors other than float32 and float64 in another file; save it as one file", file.name);

  // PyTorch stores its parameters as initialisers. A Constant node beside them is a number in its code, and must stay.
  std::set<std::string> parameters;
  for (const onnx::TensorProto& tensor : model_->proto.graph().initializer()) {
    const Parameter* parameter = graph.find_parameter(tensor.name());
    if (parameter != nullptr && parameter->trainable) parameters.insert(tensor.name());
  }

  onnx::ModelProto numbered = model_->proto;
  std::vector<std::string> names;
  for (const auto& entry : real_tensors(numbered)) {
    if (!parameters.empty() && !parameters.contains(entry.first)) continue;
    const Parameter* parameter = graph.find_parameter(entry.first);
    const bool is_used_again = std::ranges::any_of(
        graph.parameters(), [&](const Parameter& other) { return other.name.starts_with(entry.first + '#'); });
    std::vector<double> numbers = onnx_model::values(*entry.second, std::nullopt);
    if (parameter == nullptr || !parameter->trainable || is_used_again || numbers.size() != parameter->size) continue;
    // A tensor has at most 2^24 elements, so float32 holds these exactly.
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i);
    overwrite(*entry.second, numbers);
    names.push_back(entry.first);
  }
  Graph probe = read_onnx_policy(numbered.SerializeAsString(), file.name, std::nullopt, source.options).policy.graph;
  for (const std::string& name : names) {
    std::vector<std::size_t>& positions = model_->positions[name];
    const std::span<const double> numbers = probe.weights(name);
    positions.resize(numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i)
      positions.at(static_cast<std::size_t>(numbers[i])) = graph.parameter(name).offset + i;
  }
}

OnnxWeightWriter::~OnnxWeightWriter() = default;

std::vector<bool> OnnxWeightWriter::writable() const {
  std::vector<bool> writable(model_->weights);
  for (const auto& entry : model_->positions) {
    for (const std::size_t position : entry.second) writable[position] = true;
  }
  return writable;
}

std::string OnnxWeightWriter::model_with(std::span<const double> weights) const {
  onnx::ModelProto model = model_->proto;
  const std::map<std::string, onnx::TensorProto*> tensors = real_tensors(model);
  for (const auto& [name, positions] : model_->positions) {
    std::vector<double> values;
    for (const std::size_t position : positions) values.push_back(weights[position]);
    overwrite(*tensors.at(name), values);
  }
  return model.SerializeAsString();
}

}  // namespace lpcheck
