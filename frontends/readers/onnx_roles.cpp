#include "frontends/readers/onnx_roles.hpp"

#include <algorithm>

#include "frontends/readers/onnx_operators.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

OnnxRoles::Port port_of(const onnx::ValueInfoProto& info) {
  OnnxRoles::Port port{info.name()};
  for (const auto& dimension : info.type().tensor_type().shape().dim())
    port.shape.push_back(std::max<std::int64_t>(dimension.dim_value(), 1));
  return port;
}

bool mentions(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return lower_case(name).find(word) != std::string::npos; });
}

bool is_weighted(const onnx::NodeProto& node) { return onnx_operators::weighted().contains(node.op_type()); }

/// h_in and h_out, or h0 and hn, both give "h".
std::string name_stem(const std::string& name) {
  std::string stem = lower_case(name);
  for (const std::string_view word : {"input", "output", "next", "prev", "new", "out", "in", "_", "."}) {
    for (std::size_t at = stem.find(word); at != std::string::npos; at = stem.find(word)) stem.erase(at, word.size());
  }
  return stem.size() == 2 && (stem[0] == 'h' || stem[0] == 'c') && (stem[1] == '0' || stem[1] == 'n')
             ? stem.substr(0, 1)
             : stem;
}

}  // namespace

OnnxRoles::OnnxRoles(const onnx::GraphProto& graph, const std::optional<std::string>& chosen_action) : graph_(graph) {
  for (int i = 0; i < graph.node_size(); ++i) {
    for (const std::string& output : graph.node(i).output()) {
      if (!output.empty() && !producer_.emplace(output, i).second) refuse("two nodes compute {}", quote(output));
    }
  }
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    // Before IR version 4, weights are listed as inputs too.
    if (std::ranges::count(graph.initializer(), input.name(), &onnx::TensorProto::name) == 0)
      inputs.push_back(port_of(input));
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    if (output.name() != chosen_action) outputs.push_back(port_of(output));
  }
  if (inputs.empty()) refuse("the model has no input");
  pair_memory(inputs, outputs);
  action = chosen_action ? *chosen_action : likeliest_action(outputs);
  if (!is_computed(action)) refuse("--action: no tensor {}{}", quote(action), suggestion(action, computed_tensors()));
}

void OnnxRoles::pair_memory(std::vector<Port> inputs, std::vector<Port>& outputs) {
  const auto named = std::ranges::find_if(inputs, [](const Port& input) { return mentions(input.name, {"obs"}); });
  const auto observation = named != inputs.end() ? named : inputs.begin();
  observations = {*observation};
  inputs.erase(observation);
  // By name where names tell; the rest in order, counted from the end, where recurrent outputs usually stand.
  for (const bool by_name : {true, false}) {
    for (std::size_t i = inputs.size(); i-- > 0;) {
      const auto feeds = std::find_if(outputs.rbegin(), outputs.rend(), [&](const Port& output) {
        if (by_name)
          return name_stem(output.name) == name_stem(inputs[i].name) &&
                 tensors::element_count(output.shape) == tensors::element_count(inputs[i].shape);
        return output.shape == inputs[i].shape && !mentions(output.name, {"action", "value"}) && outputs.size() > 1;
      });
      if (feeds == outputs.rend()) continue;
      memory.insert(memory.begin(), {inputs[i], feeds->name});
      outputs.erase(std::next(feeds).base());
      inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  observations.insert(observations.end(), inputs.begin(), inputs.end());
}

std::string OnnxRoles::likeliest_action(std::vector<Port> outputs) const {
  std::erase_if(outputs, [&](const Port& output) {
    return !depends_on(output.name, is_weighted) || mentions(output.name, {"value", "critic", "log_prob", "logp"});
  });
  if (outputs.empty()) refuse("no output looks like an action; name it with --action");
  // A critic's output is a single number that involves no choice.
  const auto merit = [&](const Port& output) {
    const bool chooses =
        depends_on(output.name, [](const onnx::NodeProto& node) { return node.op_type() == "ArgMax"; });
    return std::tuple(mentions(output.name, {"deterministic"}), mentions(output.name, {"action"}),
                      chooses || tensors::element_count(output.shape) > 1);
  };
  return std::ranges::max_element(outputs, {}, merit)->name;
}

bool OnnxRoles::depends_on(const std::string& tensor,
                           const std::function<bool(const onnx::NodeProto&)>& is_wanted) const {
  return std::ranges::any_of(ancestors({tensor}, false),
                             [&](int position) { return is_wanted(graph_.node(position)); });
}

std::set<int> OnnxRoles::ancestors(std::vector<std::string> tensors, bool through_shapes) const {
  std::set<int> found;
  while (!tensors.empty()) {
    const auto producer = producer_.find(tensors.back());
    tensors.pop_back();
    if (producer == producer_.end() || !found.insert(producer->second).second) continue;
    const onnx::NodeProto& node = graph_.node(producer->second);
    if (through_shapes || node.op_type() != "Shape")
      tensors.insert(tensors.end(), node.input().begin(), node.input().end());
  }
  return found;
}

std::vector<std::string> OnnxRoles::computed_tensors() const {
  std::vector<std::string> names;
  for (const auto& [name, position] : producer_) names.push_back(name);
  return names;
}

std::vector<std::string> OnnxRoles::hidden_layers() const {
  static const std::set<std::string> kRenamings{"Identity", "Dropout", "Cast",      "Reshape",
                                                "Flatten",  "Squeeze", "Unsqueeze", "Transpose"};
  std::vector<std::string> layers;
  for (const int position : ancestors({action}, false)) {
    const onnx::NodeProto& node = graph_.node(position);
    if (!is_weighted(node)) continue;
    auto operand =
        std::ranges::find_if(node.input(), [&](const std::string& input) { return depends_on(input, is_weighted); });
    if (operand == node.input().end()) continue;
    std::string tensor = *operand;
    for (int before = position; is_computed(tensor) && producer_.at(tensor) < before;) {
      const onnx::NodeProto& source = graph_.node(before = producer_.at(tensor));
      if (!kRenamings.contains(source.op_type()) || source.input().empty()) break;
      tensor = source.input(0);
    }
    std::erase(layers, tensor);
    layers.push_back(tensor);
  }
  return layers;
}

}  // namespace lpcheck
