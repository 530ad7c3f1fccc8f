#include "frontends/formats/onnx/operators/call.hpp"

#include <algorithm>

#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

Registry merged(std::initializer_list<Registry> families) {
  Registry all;
  for (const Registry& family : families) all.insert(family.begin(), family.end());
  return all;
}

}  // namespace

const Tensor& Call::operator[](std::size_t i) const {
  if (!has(i)) refuse("it lacks operand {}", i);
  return *operands[i];
}

std::string Call::text(std::string_view name, const std::string& otherwise) const {
  const auto* found = onnx_model::attribute(node, name);
  return found != nullptr ? found->s() : otherwise;
}

Shape Call::list(std::string_view name) const {
  const std::vector<double> attribute = onnx_model::numbers(node, name, directory);
  return Tensor::of({std::ssize(attribute)}, attribute).integers();
}

Shape Call::list(std::size_t i, std::string_view name) const { return has(i) ? operands[i]->integers() : list(name); }

Tensor Call::combine(Operator op, const Tensor& a, const Tensor& b) const {
  if (integer("broadcast", 0) == 0 || onnx_model::attribute(node, "axis") == nullptr)
    return tensors::combine(graph, op, a, b);
  // Before opset 7, the second operand could be lined up with any axis of the first.
  const auto axis = static_cast<std::int64_t>(tensors::axis_index(integer("axis", 0), (*this)[0].rank()));
  const auto aligned = [&](const Tensor& operand) {
    if (&operand != operands.back()) return operand;
    Shape shape = operand.shape;
    shape.resize(static_cast<std::size_t>(std::max((*this)[0].rank() - axis, operand.rank())), 1);
    return operand.reshaped(shape);
  };
  return tensors::combine(graph, op, aligned(a), aligned(b));
}

std::vector<Tensor> Call::through(const onnx::NodeProto& part, std::vector<const Tensor*> given) const {
  return all_operators().at(qualified_name(part))({graph, part, opset, std::move(given), directory});
}

onnx::NodeProto node_of(const std::string& type, const std::map<std::string, double>& reals) {
  onnx::NodeProto node;
  node.set_op_type(type);
  for (const auto& [name, value] : reals) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_f(static_cast<float>(value));
  }
  return node;
}

std::string qualified_name(const onnx::NodeProto& node) {
  const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx" || node.domain() == "ai.onnx.ml";
  return is_standard ? node.op_type() : node.domain() + '.' + node.op_type();
}

const Registry& weighted() {
  static const Registry registry = merged({products(), contractions(), convolutions(), recurrent_layers()});
  return registry;
}

const Registry& all_operators() {
  static const Registry registry =
      merged({arithmetic(), elementwise(), indexing(), logic(), normalisations(), poolings(), quantising(),
              reductions(), reshaping(), resizing(), sampling(), weighted()});
  return registry;
}

Registry single_results(std::initializer_list<std::pair<const char*, Tensor (*)(const Call&)>> operators) {
  Registry registry;
  for (const auto& entry : operators)
    registry[entry.first] = [lower = entry.second](const Call& call) { return std::vector{lower(call)}; };
  return registry;
}

Registry folding_constants(Registry registry) {
  for (auto& entry : registry) {
    entry.second = [lower = entry.second](const Call& call) {
      const auto is_constant = [](const Tensor* operand) { return operand == nullptr || operand->is_constant(); };
      if (!std::ranges::all_of(call.operands, is_constant)) return lower(call);
      Graph scratch;
      std::vector<Tensor> outputs = lower({scratch, call.node, call.opset, call.operands, call.directory});
      for (Tensor& output : outputs) {
        output = tensors::evaluated(scratch, std::move(output));
        if (is_integer(output.type)) output = output.converted(output.type);
      }
      return outputs;
    };
  }
  return registry;
}

}  // namespace lpcheck::onnx_operators
