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
};

/// By operator name. Each gives the node's outputs, or throws an InputError.
using Registry = std::map<std::string, std::function<std::vector<Tensor>(const Call& call)>>;

/// Makes each operator give constants where all its operands are constants, which shapes and weights must be.
Registry folding_constants(Registry registry);

/// Those that only move elements.
const Registry& reshaping();
const Registry& arithmetic();
/// Those that turn reals into 8-bit integers and back.
const Registry& quantising();
/// Those with a matrix of weights: the ends of layers.
const Registry& weighted();

}  // namespace lpcheck::onnx_operators
