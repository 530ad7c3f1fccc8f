#include <algorithm>
#include <filesystem>

#include "frontends/readers/onnx_operators.hpp"
#include "frontends/readers/onnx_roles.hpp"
#include "frontends/readers/policy_file.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class OnnxLowering {
 public:
  OnnxLowering(const onnx::ModelProto& model, const PolicySource& source, PolicyFile& result)
      : graph_(model.graph()), source_(source), roles_(graph_, source.action), result_(result), policy_(result.policy) {
    for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
      if (set.domain().empty() || set.domain() == "ai.onnx") opset_ = set.version();
    }
  }

  void run() {
    // A model that has lost part of its weights is damaged, even if only the critic would miss them.
    for (const onnx::TensorProto& stored : graph_.initializer()) {
      if (stored.data_location() == onnx::TensorProto::EXTERNAL) tensor(stored.name());
    }
    std::vector<std::string> layers = roles_.hidden_layers();
    if (source_.layer && !roles_.is_computed(*source_.layer)) {
      refuse("--layer: no tensor {}{}", quote(*source_.layer), suggestion(*source_.layer, roles_.computed_tensors()));
    }
    if (source_.layer && std::ranges::count(layers, *source_.layer) == 0) layers.push_back(*source_.layer);
    std::vector<std::string> wanted = layers;
    wanted.push_back(roles_.action);
    for (const auto& [input, output] : roles_.memory) wanted.push_back(output);
    const std::set<int> needed = roles_.ancestors(wanted, true);
    bind_inputs(needed);
    for (const int position : needed) lower(graph_.node(position));
    if (layers.empty()) refuse("the action has no hidden layer; name a tensor to interpret with --layer");

    policy_.action = tensor(roles_.action).signal(policy_.graph).node;
    result_.choices.push_back("the action is output " + quote(roles_.action));
    std::vector<NodeId> memory;
    for (const auto& [input, output] : roles_.memory) {
      memory.push_back(tensor(output).reshaped(input.shape).signal(policy_.graph).node);
      result_.choices.push_back(
          fmt::format("output {} feeds input {} at the next step", quote(output), quote(input.name)));
    }
    if (!memory.empty()) policy_.graph.set_next_memory(policy_.graph.concat(memory));
    for (const std::string& name : layers) add_layer(name);
    policy_.interpreted = policy_.layers.size() - 1;
  }

 private:
  void bind_inputs(const std::set<int>& needed) {
    std::erase_if(roles_.observations, [&](const OnnxRoles::Port& port) {
      return std::ranges::none_of(
          needed, [&](int position) { return std::ranges::count(graph_.node(position).input(), port.name) > 0; });
    });
    std::array<std::size_t, 2> widths{};
    for (const OnnxRoles::Port& port : roles_.observations) widths[0] += tensors::element_count(port.shape);
    for (const auto& [port, output] : roles_.memory) widths[1] += tensors::element_count(port.shape);
    policy_.graph = Graph(widths[0], widths[1]);
    widths = {};
    const auto bind = [&](const OnnxRoles::Port& port, NodeId node) {
      const std::size_t count = tensors::element_count(port.shape);
      tensors_[port.name] = tensors::Tensor::of(port.shape, Signal{&policy_.graph, node}.slice(widths.at(node), count));
      widths.at(node) += count;
    };
    std::vector<std::string> names;
    for (const OnnxRoles::Port& port : roles_.observations) {
      bind(port, Graph::kInputNode);
      names.push_back(port.name);
    }
    for (const auto& [port, output] : roles_.memory) bind(port, Graph::kMemoryNode);
    if (names.size() > 1) result_.choices.push_back("the observation is these inputs, joined: " + abridge(names));
  }

  const tensors::Tensor& tensor(const std::string& name) {
    if (const auto known = tensors_.find(name); known != tensors_.end()) return known->second;
    const auto stored = std::ranges::find(graph_.initializer(), name, &onnx::TensorProto::name);
    if (stored == graph_.initializer().end()) refuse("tensor {} is used before anything computes it", quote(name));
    return keep(name,
                tensors::Tensor::of({stored->dims().begin(), stored->dims().end()},
                                    onnx_model::values(*stored, std::filesystem::path(source_.path).parent_path()),
                                    onnx_model::is_integer_type(stored->data_type())));
  }

  const tensors::Tensor& keep(const std::string& name, tensors::Tensor value) {
    elements_ += value.elements.size();
    if (elements_ > 2 * limits::kTensorElements)
      refuse("its tensors exceed {} elements in all", with_commas(2 * limits::kTensorElements));
    return tensors_[name] = std::move(value);
  }

  void lower(const onnx::NodeProto& node) {
    onnx_operators::Call call{policy_.graph, node, opset_};
    for (const std::string& input : node.input()) call.operands.push_back(input.empty() ? nullptr : &tensor(input));
    const std::string title = fmt::format("operator {}{}", printable(node.op_type()),
                                          node.name().empty() ? "" : " (node " + quote(node.name()) + ")");
    const bool standard = node.domain().empty() || node.domain() == "ai.onnx" || node.domain() == "ai.onnx.ml";
    for (const auto* registry :
         {&onnx_operators::reshaping(), &onnx_operators::arithmetic(), &onnx_operators::weighted()}) {
      if (!standard || !registry->contains(node.op_type())) continue;
      std::vector<tensors::Tensor> outputs;
      try {
        outputs = registry->at(node.op_type())(call);
      } catch (const InputError& error) {
        refuse("{}: {}", title, error.what());
      } catch (const std::out_of_range&) {
        refuse("{}: its lists of operands or attributes differ in length", title);
      }
      const bool recurrent = node.op_type() == "LSTM" || node.op_type() == "GRU";
      if (recurrent && (!call.has(5) || call[5].is_constant())) {
        result_.warnings.push_back(fmt::format(
            "{}: the state of {} was frozen into constants at export, so it remembers nothing between steps",
            result_.name, title));
      }
      for (int i = 0; i < std::min<std::ptrdiff_t>(node.output_size(), std::ssize(outputs)); ++i)
        keep(node.output(i), std::move(outputs[static_cast<std::size_t>(i)]));
      return;
    }
    refuse("{} is not supported{}", title,
           node.op_type().starts_with("TreeEnsemble") ? " in a policy; lpcheck convert imports trees" : "");
  }

  void add_layer(const std::string& name) {
    const tensors::Tensor& values = tensor(name);
    const tensors::Tensor computed = tensors::Tensor::of(values.shape, values.signal(policy_.graph));
    Layer& layer = policy_.layers.emplace_back(Layer{name});
    // Silencing must reach the node that later operators read, not a copy of it.
    for (std::size_t i = 0; i < values.elements.size(); ++i)
      layer.neurons.push_back({values.elements[i].slot.value_or(computed.elements[i].slot.value_or(Slot()))});
  }

  const onnx::GraphProto& graph_;
  const PolicySource& source_;
  OnnxRoles roles_;
  PolicyFile& result_;
  Policy& policy_;
  std::int64_t opset_ = 0;
  std::map<std::string, tensors::Tensor> tensors_;
  std::size_t elements_ = 0;
};

}  // namespace

PolicyFile read_onnx_policy(const std::string& bytes, const std::string& name, const PolicySource& source) {
  const onnx::ModelProto model = onnx_model::parse(bytes, name);
  PolicyFile result{name};
  try {
    OnnxLowering(model, source, result).run();
  } catch (const InputError& error) {
    refuse("{}: {}", name, error.what());
  }
  return result;
}

}  // namespace lpcheck
