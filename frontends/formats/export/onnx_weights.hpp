#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frontends/formats/stored/policy_file.hpp"

namespace lpcheck {

/// Writes a policy's ONNX model again with other weights. Its nodes, names, opset and other tensors stay as they are.
class OnnxWeightWriter {
 public:
  /// The file must have been read from an ONNX model.
  explicit OnnxWeightWriter(const PolicyFile& file);
  ~OnnxWeightWriter();
  OnnxWeightWriter(const OnnxWeightWriter&) = delete;
  OnnxWeightWriter& operator=(const OnnxWeightWriter&) = delete;

  /// For each of the graph's weights, whether the model has a place for it alone. One that is computed from others, or
  /// used in two arrangements, has none.
  [[nodiscard]] std::vector<bool> writable() const;
  /// The model with the writable ones of these weights. It holds all its data, even if the original did not.
  [[nodiscard]] std::string model_with(std::span<const double> weights) const;

 private:
  struct Model;
  std::unique_ptr<Model> model_;
};

}  // namespace lpcheck
