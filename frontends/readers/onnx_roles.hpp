#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontends/readers/onnx_model.hpp"
#include "frontends/readers/tensor.hpp"

namespace lpcheck {

/// What a model's inputs and outputs are for. ONNX does not say, so it is worked out from shapes, names and wiring.
class OnnxRoles {
 public:
  struct Port {
    std::string name;
    tensors::Shape shape;  ///< with open extents taken as 1
  };

  /// The graph must outlive it.
  OnnxRoles(const onnx::GraphProto& graph, const std::optional<std::string>& chosen_action);

  std::vector<Port> observations;
  /// Each recurrent input, and the output that feeds it at the next step.
  std::vector<std::pair<Port, std::string>> memory;
  std::string action;

  /// The positions of the nodes that the tensors depend on. Without `through_shapes`, only their values count.
  [[nodiscard]] std::set<int> ancestors(std::vector<std::string> tensors, bool through_shapes) const;
  [[nodiscard]] bool is_computed(const std::string& tensor) const { return producer_.contains(tensor); }
  [[nodiscard]] std::vector<std::string> computed_tensors() const;
  /// The tensors on the way to the action that one weighted operator computes and another takes, in order.
  [[nodiscard]] std::vector<std::string> hidden_layers() const;

 private:
  void pair_memory(std::vector<Port> inputs, std::vector<Port>& outputs);
  [[nodiscard]] std::string likeliest_action(std::vector<Port> outputs) const;
  [[nodiscard]] bool depends_on(const std::string& tensor,
                                const std::function<bool(const onnx::NodeProto&)>& is_wanted) const;

  const onnx::GraphProto& graph_;
  std::map<std::string, int> producer_;
};

}  // namespace lpcheck
