#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/formats/export/onnx_weights.hpp"

namespace lpcheck {

/// Otherwise it is a `.policy`. It is an InputError if the output's name suits neither the one nor the other.
bool is_written_as_onnx(const PolicyFile& original, const std::string& output);
/// Reads what is written to the output, and binds it as the original is bound.
PolicyFile read_like(const PolicyFile& original, const std::string& bytes, const std::string& output);

/// Gives a policy's file with other weights: a `.policy` if the output is named so, and otherwise its ONNX model. The
/// original must outlive it.
class PolicyWriter {
 public:
  /// It is an InputError if the output's name does not suit the policy, or if no weight can be trained.
  PolicyWriter(const PolicyFile& original, std::string output);

  [[nodiscard]] const std::vector<bool>& trainable() const { return trainable_; }
  [[nodiscard]] std::string bytes_with(std::span<const double> weights) const;
  /// Bound as the original is, so it has the same graph. Its weights are as the file rounds them.
  [[nodiscard]] PolicyFile read(const std::string& bytes) const;

 private:
  const PolicyFile& original_;
  std::string output_;
  std::optional<OnnxWeightWriter> onnx_;
  std::vector<bool> trainable_;
};

}  // namespace lpcheck
