#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontends/formats/onnx/operators/call.hpp"
#include "frontends/formats/onnx/roles.hpp"
#include "lib/policy/policy.hpp"

namespace lpcheck {

/// What to lower of a model, once the roles of its tensors are settled.
struct LoweringPlan {
  /// In the order in which they are joined.
  std::vector<OnnxPort> observations;
  std::vector<MemoryPair> memory;
  /// The tensors to compute, beside the memory's.
  std::vector<std::string> wanted;
  /// Each observation is one row, and the model gets this many copies of it.
  std::int64_t copies = 1;
  /// With copies: for each wanted tensor, how many elements of one row lie together.
  std::map<std::string, std::size_t> runs;

  /// The wanted tensors and the memory's.
  [[nodiscard]] std::vector<std::string> computed() const;
};

/// Turns ONNX nodes into a graph. An operator that is not supported is an InputError that names it.
class OnnxLowering {
 public:
  /// The wiring must outlive it. External weights are looked for in `directory`.
  OnnxLowering(const OnnxWiring& wiring, std::int64_t opset, std::optional<std::string> directory,
               const LoweringPlan& plan);

  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// One that the plan wanted.
  [[nodiscard]] const tensors::Tensor& tensor(const std::string& name);
  /// Null for one that was not computed.
  [[nodiscard]] const tensors::Tensor* find(const std::string& name) const;
  /// The recurrent operators whose state is a constant.
  [[nodiscard]] const std::vector<std::string>& frozen_cells() const { return frozen_cells_; }
  /// The kinds of operator that draw random numbers on the way to what the plan wanted.
  [[nodiscard]] const std::set<std::string>& samplers() const { return samplers_; }

 private:
  void bind_inputs(const LoweringPlan& plan);
  /// Null unless the model's graph has it as an initialiser.
  [[nodiscard]] const onnx::TensorProto* stored_tensor(const std::string& name) const;
  std::optional<std::vector<MatrixEntry>> sparse_weights(const onnx::NodeProto& node);
  void lower(const onnx::NodeProto& node);
  std::vector<tensors::Tensor> body_outputs(const onnx::GraphProto& body, std::vector<tensors::Tensor> inputs);
  std::vector<tensors::Tensor> loop_outputs(const onnx_operators::Call& call);
  std::vector<tensors::Tensor> outputs_of(const onnx_operators::Call& call);
  std::vector<tensors::Tensor> branch_outputs(const onnx::NodeProto& node, std::string_view branch);
  std::vector<tensors::Tensor> conditional_outputs(const onnx_operators::Call& call);
  void follow_noise(const onnx_operators::Call& call, std::vector<tensors::Tensor>& outputs);
  void count_elements(const tensors::Tensor& value);
  const tensors::Tensor& keep(const std::string& name, tensors::Tensor value);

  const OnnxWiring& wiring_;
  std::int64_t opset_;
  std::optional<std::string> directory_;
  Graph graph_;
  std::map<std::string, tensors::Tensor> tensors_;
  std::map<std::string, std::vector<tensors::Tensor>> sequences_;
  std::size_t elements_ = 0;
  std::size_t loop_rounds_ = 0;
  /// Those of the bodies that are being lowered.
  std::vector<std::string> open_names_;
  std::set<std::string> samplers_;
  /// The constants that stand for noise, or were computed from those.
  std::set<std::string> noise_;
  std::vector<std::string> frozen_cells_;
};

}  // namespace lpcheck
