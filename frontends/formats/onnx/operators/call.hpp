#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/onnx/model.hpp"
#include "frontends/formats/onnx/tensor.hpp"

/// ONNX's operators in terms of our graph.
namespace lpcheck::onnx_operators {

using tensors::Shape;
using tensors::Tensor;
using tensors::Type;

/// One node with its operands.
struct Call {
  Graph& graph;
  const onnx::NodeProto& node;
  std::int64_t opset;
  /// Null for one that is left out.
  std::vector<const Tensor*> operands;
  /// Where the model's external data lies. Nothing for a model that was not read from a file.
  std::optional<std::string> directory;

  [[nodiscard]] bool has(std::size_t i) const { return i < operands.size() && operands[i] != nullptr; }
  [[nodiscard]] const Tensor& operator[](std::size_t i) const;
  /// Null if it is left out.
  [[nodiscard]] const Tensor* optional(std::size_t i) const { return has(i) ? operands[i] : nullptr; }
  [[nodiscard]] std::string text(std::string_view name, const std::string& otherwise) const;
  [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t otherwise) const {
    return onnx_model::integer(node, name, otherwise);
  }
  [[nodiscard]] double real(std::string_view name, double otherwise) const {
    return onnx_model::real(node, name, otherwise);
  }
  /// A list that newer versions take as operand `i` and older ones as an attribute.
  [[nodiscard]] Shape list(std::size_t i, std::string_view name) const;
  /// The list of an attribute alone.
  [[nodiscard]] Shape list(std::string_view name) const;
  [[nodiscard]] Tensor combine(Operator op, const Tensor& a, const Tensor& b) const;
  /// The outputs of another node, which is part of what this one does.
  [[nodiscard]] std::vector<Tensor> through(const onnx::NodeProto& part, std::vector<const Tensor*> given) const;
};

/// By qualified name. Each gives the node's outputs, or the first few of them, or throws an InputError.
using Registry = std::map<std::string, std::function<std::vector<Tensor>(const Call& call)>>;

/// With attributes that are real numbers.
onnx::NodeProto node_of(const std::string& type, const std::map<std::string, double>& reals = {});
/// An attribute that lpcheck does not know may change what the operator does, so it is an InputError.
void require_known_attributes(const onnx::NodeProto& node);
/// The operator's name, after its domain unless that is one of ONNX's own: Relu, but com.microsoft.FusedGemm.
std::string qualified_name(const onnx::NodeProto& node);

/// Every operator that lpcheck reads, but for those with subgraphs or sequences, which OnnxLowering has itself.
const Registry& all_operators();
/// Those with a matrix of weights: the ends of layers.
const Registry& weighted();
/// Those that draw random numbers.
const Registry& sampling();

// The families that those are made of, each in a file of this folder.
Registry arithmetic();
Registry contractions();
Registry convolutions();
Registry elementwise();
Registry indexing();
Registry logic();
Registry normalisations();
Registry poolings();
Registry products();
Registry quantising();
Registry recurrent_layers();
Registry reductions();
Registry reshaping();
Registry resizing();

/// For operators that have one output.
Registry single_results(std::initializer_list<std::pair<const char*, Tensor (*)(const Call&)>> operators);
/// Makes each operator give constants where all its operands are constants, which shapes and weights must be.
Registry folding_constants(Registry registry);
/// As the operator Cast.
Tensor cast_to(const Call& call, const Tensor& tensor, Type type);

}  // namespace lpcheck::onnx_operators
