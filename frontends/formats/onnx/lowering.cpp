#include "frontends/formats/onnx/lowering.hpp"

#include <algorithm>

#include "frontends/formats/onnx/operators.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

OnnxLowering::OnnxLowering(const OnnxWiring& wiring, std::int64_t opset, std::optional<std::string> directory,
                           const LoweringPlan& plan)
    : wiring_(wiring), opset_(opset), directory_(std::move(directory)) {
  // A model that has lost part of its weights is damaged, even if only the critic would miss them.
  for (const onnx::TensorProto& stored : wiring.graph().initializer()) {
    if (stored.data_location() == onnx::TensorProto::EXTERNAL) std::ignore = tensor(stored.name());
  }
  bind_inputs(plan);
  std::vector<std::string> wanted = plan.wanted;
  for (const MemoryPair& pair : plan.memory) wanted.push_back(pair.output);
  for (const int position : wiring.ancestors(wanted, OnnxWiring::Through::kShapes))
    lower(wiring.graph().node(position));

  std::vector<NodeId> next_memory;
  for (const MemoryPair& pair : plan.memory) {
    const tensors::Tensor& next = tensor(pair.output);
    if (next.elements.size() != pair.input.size()) {
      refuse("{} has {}, so it cannot feed input {}, which has {}; see --memory", quote(pair.output),
             counted(next.elements.size(), "number"), quote(pair.input.name), pair.input.size());
    }
    next_memory.push_back(next.signal(graph_).node);
  }
  if (!next_memory.empty()) graph_.set_next_memory(graph_.concat(next_memory));
}

void OnnxLowering::bind_inputs(const LoweringPlan& plan) {
  std::vector<OnnxPort> memory;
  for (const MemoryPair& pair : plan.memory) memory.push_back(pair.input);
  const auto width = [](const std::vector<OnnxPort>& ports) {
    std::size_t total = 0;
    for (const OnnxPort& port : ports) total += port.size();
    return total;
  };
  graph_ = Graph(width(plan.observations), width(memory));

  const auto bind = [&](const std::vector<OnnxPort>& ports, NodeId node, std::int64_t copies) {
    std::size_t offset = 0;
    for (const OnnxPort& port : ports) {
      tensors::Tensor input =
          tensors::Tensor::of(port.shape, Signal{&graph_, node}.slice(offset, port.size()), port.type);
      offset += port.size();
      if (copies > 1) input = input.picked(0, tensors::Shape(static_cast<std::size_t>(copies), 0));
      keep(port.name, std::move(input));
    }
  };
  bind(plan.observations, Graph::kInputNode, plan.copies);
  bind(memory, Graph::kMemoryNode, 1);
}

const tensors::Tensor& OnnxLowering::tensor(const std::string& name) {
  if (const auto known = tensors_.find(name); known != tensors_.end()) return known->second;
  // Of an input that the plan leaves out, only the shape is read.
  if (const auto input = std::ranges::find(wiring_.inputs(), name, &OnnxPort::name); input != wiring_.inputs().end())
    return keep(name, tensors::Tensor::of(input->shape, std::vector(input->size(), 0.0), input->type));
  const auto& weights = wiring_.graph().initializer();
  const auto stored = std::ranges::find(weights, name, &onnx::TensorProto::name);
  if (stored == weights.end()) refuse("tensor {} is used before anything computes it", quote(name));
  return keep(name, onnx_model::constant(*stored, directory_));
}

const tensors::Tensor& OnnxLowering::keep(const std::string& name, tensors::Tensor value) {
  elements_ += value.elements.size();
  if (elements_ > 2 * limits::kTensorElements)
    refuse("its tensors exceed {} elements in all", with_commas(2 * limits::kTensorElements));
  uses_float16_ = uses_float16_ || value.type == tensors::Type::kFloat16;
  if (value.name.empty() && value.is_constant()) value.name = name;
  return tensors_[name] = std::move(value);
}

void OnnxLowering::lower(const onnx::NodeProto& node) {
  const std::string title = fmt::format("operator {}{}", printable(node.op_type()),
                                        node.name().empty() ? "" : " (node " + quote(node.name()) + ")");
  const onnx_operators::Registry* registry = nullptr;
  for (const auto* each : {&onnx_operators::reshaping(), &onnx_operators::arithmetic(), &onnx_operators::quantising(),
                           &onnx_operators::weighted()}) {
    if (each->contains(node.op_type())) registry = each;
  }
  if (registry == nullptr || !is_one_of(node.domain(), {"", "ai.onnx", "ai.onnx.ml"})) {
    refuse("{} is not supported{}", title,
           node.op_type().starts_with("TreeEnsemble") ? " in a policy; lpcheck convert imports trees" : "");
  }

  onnx_operators::Call call{graph_, node, opset_, {}, directory_};
  for (const std::string& input : node.input()) call.operands.push_back(input.empty() ? nullptr : &tensor(input));
  std::vector<tensors::Tensor> outputs;
  try {
    outputs = registry->at(node.op_type())(call);
    const bool may_overflow =
        is_one_of(node.op_type(), {"Add", "Sum", "Sub", "Mul", "Neg", "Abs", "Pow", "ReduceSum", "MatMul", "Gemm"});
    if (may_overflow && is_8_bit(outputs.front().type) && !outputs.front().is_constant())
      refuse("it computes with 8-bit integers that depend on the input, and they may overflow");
  } catch (const InputError& error) {
    refuse("{}: {}", title, error.what());
  } catch (const std::out_of_range&) {
    refuse("{}: its lists of operands or attributes differ in length", title);
  }
  constexpr std::size_t kInitialState = 5;
  if (is_one_of(node.op_type(), {"LSTM", "GRU"}) && (!call.has(kInitialState) || call[kInitialState].is_constant()))
    frozen_cells_.push_back(title);
  for (int i = 0; i < std::min<std::ptrdiff_t>(node.output_size(), std::ssize(outputs)); ++i)
    keep(node.output(i), std::move(outputs[static_cast<std::size_t>(i)]));
}

}  // namespace lpcheck
