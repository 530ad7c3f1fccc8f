#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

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
};

/// Turns ONNX nodes into a graph. An operator that is not supported is an InputError that names it.
class OnnxLowering {
 public:
  /// The wiring must outlive it. External weights are looked for in `directory`.
  OnnxLowering(const OnnxWiring& wiring, std::int64_t opset, std::optional<std::string> directory,
               const LoweringPlan& plan);

  [[nodiscard]] Graph& graph() { return graph_; }
  /// One that the plan wanted.
  [[nodiscard]] const tensors::Tensor& tensor(const std::string& name);
  /// The recurrent operators whose state is a constant.
  [[nodiscard]] const std::vector<std::string>& frozen_cells() const { return frozen_cells_; }
  [[nodiscard]] bool uses_float16() const { return uses_float16_; }

 private:
  void bind_inputs(const LoweringPlan& plan);
  void lower(const onnx::NodeProto& node);
  const tensors::Tensor& keep(const std::string& name, tensors::Tensor value);

  const OnnxWiring& wiring_;
  std::int64_t opset_;
  std::optional<std::string> directory_;
  Graph graph_;
  std::map<std::string, tensors::Tensor> tensors_;
  std::size_t elements_ = 0;
  std::vector<std::string> frozen_cells_;
  bool uses_float16_ = false;
};

}  // namespace lpcheck
