// On its way into the graph a tensor may be transposed, reshaped or cast. Rather than retrace that, the model is read
// once more with each weight replaced by its own position. Where those numbers turn up in the graph is where the
// weights went.
#include "frontends/formats/export/onnx_weights.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "frontends/formats/export/onnx_editing.hpp"
#include "frontends/formats/onnx/model.hpp"

namespace lpcheck {

struct OnnxWeightWriter::Model {
  onnx::ModelProto proto;
  std::size_t weights = 0;
  /// For each element of a tensor, its position among the graph's weights.
  std::map<std::string, std::vector<std::size_t>> positions;
};

OnnxWeightWriter::OnnxWeightWriter(const PolicyFile& file) : model_(std::make_unique<Model>()) {
  const OnnxSource& source = *file.onnx;
  const Graph& graph = file.policy.graph;
  model_->proto = onnx_model::self_contained(file);
  model_->weights = graph.weights().size();

  // PyTorch stores its parameters as initialisers. A Constant node beside them is a number in its code, and must stay.
  std::set<std::string> parameters;
  for (const onnx::TensorProto& tensor : model_->proto.graph().initializer()) {
    const Parameter* parameter = graph.find_parameter(tensor.name());
    if (parameter != nullptr && parameter->trainable) parameters.insert(tensor.name());
  }

  onnx::ModelProto numbered = model_->proto;
  std::vector<std::string> names;
  for (const auto& entry : onnx_model::real_tensors(numbered)) {
    if (!parameters.empty() && !parameters.contains(entry.first)) continue;
    const Parameter* parameter = graph.find_parameter(entry.first);
    const bool is_used_again = std::ranges::any_of(
        graph.parameters(), [&](const Parameter& other) { return other.name.starts_with(entry.first + '#'); });
    std::vector<double> numbers = onnx_model::values(*entry.second, std::nullopt);
    if (parameter == nullptr || !parameter->trainable || is_used_again || numbers.size() != parameter->size) continue;
    // A tensor has at most 2^24 elements, so float32 holds these exactly.
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i);
    onnx_model::overwrite(*entry.second, numbers);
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
  const std::map<std::string, onnx::TensorProto*> tensors = onnx_model::real_tensors(model);
  for (const auto& [name, positions] : model_->positions) {
    std::vector<double> values;
    for (const std::size_t position : positions) values.push_back(weights[position]);
    onnx_model::overwrite(*tensors.at(name), values);
  }
  return model.SerializeAsString();
}

}  // namespace lpcheck
