#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/formats/onnx/model.hpp"
#include "frontends/formats/onnx/tensor.hpp"

namespace lpcheck {

/// An input or output of an ONNX model.
struct OnnxPort {
  std::string name;
  tensors::Shape shape;  ///< with open extents taken as 1
  tensors::Type type = tensors::Type::kFloat32;
  /// With their names, which may be empty.
  std::map<std::size_t, std::string> open_axes;
  /// A model may leave even the number of axes open.
  bool has_shape = true;
  /// It was open, and the user set it.
  bool is_first_extent_given = false;

  [[nodiscard]] std::size_t size() const { return tensors::element_count(shape); }
};

/// How a model's tensors are connected, before any is computed. A node's position is its index in the graph.
class OnnxWiring {
 public:
  /// The graph must outlive it. An input that has an initializer is a constant, unless it is among the `overridden`.
  explicit OnnxWiring(const onnx::GraphProto& graph, const std::set<std::string>& overridden = {});

  [[nodiscard]] const onnx::GraphProto& graph() const { return graph_; }
  /// In the model's order, without those that are constants.
  [[nodiscard]] const std::vector<OnnxPort>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<OnnxPort>& outputs() const { return outputs_; }

  /// Null for an input or a weight.
  [[nodiscard]] const onnx::NodeProto* producer(const std::string& tensor) const;
  [[nodiscard]] std::vector<std::string> computed_tensors() const;
  /// The inputs whose values a tensor depends on. None for a constant.
  [[nodiscard]] const std::set<std::string>& inputs_behind(const std::string& tensor) const;
  /// The tensor that this one only reshapes, casts or repeats; or else itself.
  [[nodiscard]] std::string origin(std::string tensor) const;
  /// The integers behind a tensor, if DequantizeLinear makes it and only its elements are picked since. A runtime then
  /// computes with those.
  [[nodiscard]] std::optional<std::string> dequantised_from(const std::string& tensor) const;

  enum class Through : std::uint8_t {
    kShapes,     ///< also the nodes that are needed only for a shape
    kValues,     ///< every node whose values matter
    kLastLayer,  ///< back to the nearest weighted nodes, which are included
  };
  /// The positions of the nodes that the tensors depend on.
  [[nodiscard]] std::set<int> ancestors(std::vector<std::string> tensors, Through through) const;
  /// Whether a layer of weights on the way to `later` reads the tensor's values.
  [[nodiscard]] bool is_read_by_layer_of(const std::string& tensor, const std::string& later) const;
  /// The tensors on the way to the action that one weighted operator computes and another takes, in order.
  [[nodiscard]] std::vector<std::string> hidden_layers(const std::string& action) const;

 private:
  const onnx::GraphProto& graph_;
  std::vector<OnnxPort> inputs_;
  std::vector<OnnxPort> outputs_;
  std::map<std::string, int> producer_;
  std::map<std::string, std::set<std::string>> inputs_behind_;
  std::set<std::string> after_weights_;
};

/// Adds the tensors that the branches of an If or the body of a Loop read to its operands, so that the wiring shows
/// them.
void list_captured_tensors(onnx::GraphProto& graph);

bool is_weighted(const onnx::NodeProto& node);

/// The words of a name in lower case: `actionStd_0` gives action, std and 0.
std::vector<std::string> words_of(std::string_view name);
bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace lpcheck
