#include "frontends/formats/onnx/lowering.hpp"

#include <algorithm>

#include "frontends/formats/onnx/operators/logic.hpp"
#include "frontends/formats/onnx/operators/products.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// As SplitToSequence, which exporters write for `split` and `unbind` along an open dimension.
std::vector<tensors::Tensor> split_to_sequence(const onnx_operators::Call& call) {
  const std::int64_t axis = call.integer("axis", 0);
  const std::size_t along = tensors::axis_index(axis, call[0].rank());
  const std::int64_t extent = call[0].shape[along];
  const tensors::Shape sizes = call.has(1) ? call[1].integers() : tensors::Shape{1};
  const bool is_listed = call.has(1) && call[1].rank() > 0;
  if (!is_listed && sizes[0] < 1) refuse("its parts are empty");
  std::vector<tensors::Tensor> parts;
  for (std::int64_t begin = 0; is_listed ? parts.size() < sizes.size() : begin < extent;) {
    const std::int64_t size = is_listed ? sizes[parts.size()] : std::min(sizes[0], extent - begin);
    tensors::Tensor& part = parts.emplace_back(call[0].sliced(axis, begin, size));
    if (!call.has(1) && call.integer("keepdims", 1) == 0)
      part.shape.erase(part.shape.begin() + static_cast<std::ptrdiff_t>(along));
    begin += size;
  }
  return parts;
}

/// The type that an operator rounds in. One that gives whole numbers rounds nothing, unless it divides first.
Precision precision_of_call(const onnx_operators::Call& call, const tensors::Tensor& result) {
  const std::string& name = call.node.op_type();
  const bool gives_integers = is_integer(result.type) || is_one_of(name, {"Floor", "Ceil", "Sign"});
  if (gives_integers && !name.ends_with("QuantizeLinear")) return Precision::kExact;
  Precision coarsest = precision_of(result.type);
  for (const tensors::Tensor* operand : call.operands) {
    if (operand != nullptr) coarsest = std::max(coarsest, precision_of(operand->type));
  }
  return coarsest;
}

/// Gives the nodes from `first` on their type, and rounds a constant as a runtime does when it computes one.
void apply_precision(const onnx_operators::Call& call, NodeId first, tensors::Tensor& result) {
  const Precision precision = precision_of_call(call, result);
  call.graph.set_precision(first, precision);
  const bool keeps_type = call.has(0) && call[0].type == result.type && precision == precision_of(result.type);
  if (keeps_type && !is_integer(result.type) && result.is_constant()) result = result.converted(result.type);
}

}  // namespace

std::vector<std::string> LoweringPlan::computed() const {
  std::vector<std::string> names = wanted;
  for (const MemoryPair& pair : memory) names.push_back(pair.output);
  return names;
}

OnnxLowering::OnnxLowering(const OnnxWiring& wiring, std::int64_t opset, std::optional<std::string> directory,
                           const LoweringPlan& plan)
    : wiring_(wiring), opset_(opset), directory_(std::move(directory)) {
  // A model that has lost part of its weights is damaged, even if only the critic would miss them.
  for (const onnx::TensorProto& stored : wiring.graph().initializer()) {
    if (stored.data_location() == onnx::TensorProto::EXTERNAL) std::ignore = tensor(stored.name());
  }
  bind_inputs(plan);
  for (const int position : wiring.ancestors(plan.computed(), OnnxWiring::Through::kShapes))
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

const tensors::Tensor* OnnxLowering::find(const std::string& name) const {
  const auto known = tensors_.find(name);
  return known == tensors_.end() ? nullptr : &known->second;
}

const onnx::TensorProto* OnnxLowering::stored_tensor(const std::string& name) const {
  const auto& weights = wiring_.graph().initializer();
  const auto stored = std::ranges::find(weights, name, &onnx::TensorProto::name);
  return stored == weights.end() ? nullptr : &*stored;
}

const tensors::Tensor& OnnxLowering::tensor(const std::string& name) {
  if (const tensors::Tensor* known = find(name)) return *known;
  // Of an input that the plan leaves out, only the shape is read.
  if (const auto input = std::ranges::find(wiring_.inputs(), name, &OnnxPort::name); input != wiring_.inputs().end())
    return keep(name, tensors::Tensor::of(input->shape, std::vector(input->size(), 0.0), input->type));
  const onnx::TensorProto* stored = stored_tensor(name);
  if (stored == nullptr) {
    const onnx::NodeProto* source = wiring_.producer(name);
    if (source != nullptr && source->output(0) != name && tensors_.contains(source->output(0)))
      refuse("operator {}: its output {} is not supported", printable(source->op_type()), quote(name));
    refuse("tensor {} is used before anything computes it", quote(name));
  }
  return keep(name, onnx_model::constant(*stored, directory_));
}

void OnnxLowering::count_elements(const tensors::Tensor& value) {
  elements_ += value.elements.size();
  if (elements_ > 2 * limits::kTensorElements)
    refuse("its tensors exceed {} elements in all", with_commas(2 * limits::kTensorElements));
}

const tensors::Tensor& OnnxLowering::keep(const std::string& name, tensors::Tensor value) {
  count_elements(value);
  if (value.name.empty() && value.is_constant()) value.name = name;
  return tensors_[name] = std::move(value);
}

/// Of a dense layer whose weights are nearly all zeros. As a tensor they may be beyond the limits.
std::optional<std::vector<MatrixEntry>> OnnxLowering::sparse_weights(const onnx::NodeProto& node) {
  if (!is_one_of(onnx_operators::qualified_name(node), {"MatMul", "Gemm"}) || node.input_size() < 2)
    return std::nullopt;
  const onnx::TensorProto* weights = stored_tensor(node.input(1));
  const bool is_plain = onnx_model::integer(node, "transA", 0) == 0 && onnx_model::real(node, "alpha", 1) == 1 &&
                        onnx_model::real(node, "beta", 1) == 1;
  if (weights == nullptr || !is_plain || !wiring_.inputs_behind(node.input(1)).empty()) return std::nullopt;
  std::optional<std::vector<MatrixEntry>> entries = onnx_model::sparse_entries(*weights);
  if (!entries || tensor(node.input(0)).is_constant()) return std::nullopt;
  const bool has_bias = node.input_size() > 2 && !node.input(2).empty();
  const bool is_bias_plain = !has_bias || (tensor(node.input(2)).is_constant() && tensor(node.input(2)).rank() < 2);
  return is_bias_plain && (node.op_type() == "MatMul" || tensor(node.input(0)).rank() == 2) ? entries : std::nullopt;
}

void OnnxLowering::lower(const onnx::NodeProto& node) {
  const std::string name = onnx_operators::qualified_name(node);
  const std::string title =
      fmt::format("operator {}{}", printable(name), node.name().empty() ? "" : " (node " + quote(node.name()) + ")");
  if (!onnx_operators::all_operators().contains(name) &&
      !is_one_of(name, {"If", "Loop", "SplitToSequence", "SequenceAt"})) {
    refuse("{} is not supported{}", title,
           name.starts_with("TreeEnsemble") ? " in a policy; lpcheck convert imports trees" : "");
  }

  onnx_operators::Call call{graph_, node, opset_, {}, directory_};
  std::optional<std::vector<MatrixEntry>> entries = sparse_weights(node);
  for (const std::string& input : node.input()) {
    const bool is_left_out = input.empty() || sequences_.contains(input) || (entries && call.operands.size() == 1);
    call.operands.push_back(is_left_out ? nullptr : &tensor(input));
  }
  std::vector<tensors::Tensor> outputs;
  try {
    onnx_operators::require_known_attributes(node);
    if (name == "AveragePool" && call.has(0) && call.integer("ceil_mode", 0) != 0 &&
        call.integer("count_include_pad", 0) != 0 && wiring_.dequantised_from(node.input(0)))
      refuse("runtimes differ in how they average a quantised last window; export it with count_include_pad off");
    if (entries) {
      const auto first = static_cast<NodeId>(graph_.nodes().size());
      const auto& shape = stored_tensor(node.input(1))->dims();
      outputs = {onnx_operators::sparse_product(call, call[0], {shape.begin(), shape.end()}, std::move(*entries))};
      apply_precision(call, first, outputs.front());
    } else {
      outputs = outputs_of(call);
    }
    follow_noise(call, outputs);
  } catch (const tensors::RowsMismatch& error) {
    throw tensors::RowsMismatch(fmt::format("{}: {}", title, error.what()), error.rows);
  } catch (const InputError& error) {
    refuse("{}: {}", title, error.what());
  } catch (const std::out_of_range&) {
    refuse("{}: its lists of operands or attributes differ in length", title);
  }
  constexpr std::size_t kInitialState = 5;
  if (is_one_of(name, {"LSTM", "GRU", "RNN", "com.microsoft.DynamicQuantizeLSTM"}) &&
      (!call.has(kInitialState) || call[kInitialState].is_constant()))
    frozen_cells_.push_back(title);
  for (int i = 0; i < std::min<std::ptrdiff_t>(node.output_size(), std::ssize(outputs)); ++i)
    keep(node.output(i), std::move(outputs[static_cast<std::size_t>(i)]));
}

std::vector<tensors::Tensor> OnnxLowering::outputs_of(const onnx_operators::Call& call) {
  const std::string name = onnx_operators::qualified_name(call.node);
  if (name == "If") return conditional_outputs(call);
  if (name == "Loop") return loop_outputs(call);
  if (name == "SplitToSequence") {
    count_elements(call[0]);
    if (call.node.output_size() > 0) sequences_[call.node.output(0)] = split_to_sequence(call);
    return {};
  }
  if (name == "SequenceAt") {
    const std::int64_t position = call[1].integers().at(0);
    const std::vector<tensors::Tensor>& parts = sequences_.at(call.node.input(0));
    return {parts[tensors::axis_index(position, std::ssize(parts))]};
  }
  const auto first = static_cast<NodeId>(graph_.nodes().size());
  std::vector<tensors::Tensor> outputs = onnx_operators::all_operators().at(name)(call);
  if (!outputs.empty()) apply_precision(call, first, outputs.front());
  const bool may_overflow = is_weighted(call.node) ||
                            is_one_of(name, {"Add", "Sum", "Sub", "Mul", "Div", "Neg", "Abs", "Pow", "CumSum",
                                             "ReduceSum", "ReduceProd", "ReduceL1", "ReduceSumSquare"}) ||
                            call.text("reduction", "none") != "none";
  if (may_overflow && is_narrow(outputs.front().type) && !outputs.front().is_constant())
    refuse("it computes with 8-bit or 16-bit integers that depend on the input, and they may overflow");
  return outputs;
}

std::vector<tensors::Tensor> OnnxLowering::body_outputs(const onnx::GraphProto& body,
                                                        std::vector<tensors::Tensor> inputs) {
  // A body may use a name again that another has used, but none from around it.
  const auto refuse_reuse = [&](const std::string& name) {
    if (wiring_.producer(name) != nullptr || !wiring_.inputs_behind(name).empty() || stored_tensor(name) != nullptr ||
        std::ranges::count(open_names_, name) > 0)
      refuse("two nodes compute {}", quote(name));
    if (!name.empty()) open_names_.push_back(name);
  };
  const std::size_t names_around = open_names_.size();
  if (body.input_size() != std::ssize(inputs)) refuse("its body does not take its operands");
  for (int i = 0; i < body.input_size(); ++i) {
    refuse_reuse(body.input(i).name());
    keep(body.input(i).name(), std::move(inputs[static_cast<std::size_t>(i)]));
  }
  for (const onnx::TensorProto& stored : body.initializer()) {
    refuse_reuse(stored.name());
    keep(stored.name(), onnx_model::constant(stored, directory_));
  }
  for (const onnx::NodeProto& inner : body.node()) {
    std::ranges::for_each(inner.output(), refuse_reuse);
    lower(inner);
  }
  open_names_.resize(names_around);
  std::vector<tensors::Tensor> outputs;
  for (const onnx::ValueInfoProto& output : body.output()) outputs.push_back(tensor(output.name()));
  return outputs;
}

std::vector<tensors::Tensor> OnnxLowering::branch_outputs(const onnx::NodeProto& node, std::string_view branch) {
  const onnx::AttributeProto* body = onnx_model::attribute(node, branch);
  if (body == nullptr || body->g().output_size() != node.output_size())
    refuse("its {} does not give its outputs", branch);
  return body_outputs(body->g(), {});
}

/// The body takes the round's number, the condition and the values that are carried on. It gives the next condition,
/// the next of those values, and then the values to stack.
std::vector<tensors::Tensor> OnnxLowering::loop_outputs(const onnx_operators::Call& call) {
  constexpr std::size_t kMostRounds = 10'000;
  const onnx::AttributeProto* body = onnx_model::attribute(call.node, "body");
  if (body == nullptr || body->g().input_size() < 2 || body->g().output_size() != call.node.output_size() + 1 ||
      body->g().output_size() < body->g().input_size() - 1)
    refuse("its body does not give its outputs");
  const auto known = [](const tensors::Tensor& value) {
    if (!value.is_constant()) refuse("the number of its rounds depends on the input");
    return value.reshaped({}).values()[0];
  };
  const double rounds = call.has(0) ? known(call[0]) : kInfinity;
  std::vector<tensors::Tensor> carried{call.has(1) ? call[1] : tensors::Tensor::scalar(1, tensors::Type::kBool)};
  for (int i = 2; i < body->g().input_size(); ++i) carried.push_back(call[static_cast<std::size_t>(i)]);
  std::vector<std::vector<tensors::Tensor>> stacks(static_cast<std::size_t>(body->g().output_size()) - carried.size());
  for (std::int64_t round = 0; static_cast<double>(round) < rounds && known(carried[0]) != 0; ++round) {
    if (++loop_rounds_ > kMostRounds) refuse("it takes more than {} rounds", with_commas(kMostRounds));
    carried.insert(carried.begin(), tensors::Tensor::scalar(static_cast<double>(round), tensors::Type::kInt64));
    carried = body_outputs(body->g(), std::move(carried));
    for (std::size_t i = stacks.size(); i-- > 0; carried.pop_back()) {
      carried.back().shape.insert(carried.back().shape.begin(), 1);
      stacks[i].push_back(std::move(carried.back()));
    }
    // The standard then ignores the body's condition, and ONNX Runtime does not.
    if (!call.has(1) && known(carried[0]) == 0) refuse("it has no condition, and yet its body asks to stop");
  }
  carried.erase(carried.begin());
  for (const std::vector<tensors::Tensor>& stack : stacks) {
    if (stack.empty()) refuse("it stacks the results of no rounds");
    carried.push_back(tensors::joined(stack, 0));
  }
  return carried;
}

/// Most conditions are about shapes, and so are known. Otherwise both branches are computed, and one is selected.
std::vector<tensors::Tensor> OnnxLowering::conditional_outputs(const onnx_operators::Call& call) {
  const tensors::Tensor condition = call[0].reshaped({});
  if (condition.is_constant())
    return branch_outputs(call.node, condition.values()[0] != 0 ? "then_branch" : "else_branch");
  std::vector<tensors::Tensor> outputs = branch_outputs(call.node, "then_branch");
  const std::vector<tensors::Tensor> others = branch_outputs(call.node, "else_branch");
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].shape != others[i].shape) refuse("the shape of its result depends on the input");
    outputs[i] = onnx_operators::chosen(call, condition, outputs[i], others[i]);
  }
  return outputs;
}

/// Noise of zero times its spread is made a constant, or the action would seem to depend on the spread's layers.
void OnnxLowering::follow_noise(const onnx_operators::Call& call, std::vector<tensors::Tensor>& outputs) {
  const onnx::NodeProto& node = call.node;
  if (outputs.empty() || node.output_size() == 0) return;
  bool is_noise = onnx_operators::sampling().contains(node.op_type());
  if (is_noise) samplers_.insert(node.op_type());
  for (int i = 0; i < node.input_size(); ++i) {
    if (!noise_.contains(node.input(i)) || is_one_of(node.op_type(), {"Shape", "Size"})) continue;
    is_noise = true;
    const bool is_zero = std::ranges::all_of(tensor(node.input(i)).values(), [](double value) { return value == 0; });
    if (node.op_type() == "Mul" && is_zero) std::ranges::fill(outputs.front().elements, tensors::Element());
  }
  if (is_noise && outputs.front().is_constant()) noise_.insert(node.output(0));
}

}  // namespace lpcheck
