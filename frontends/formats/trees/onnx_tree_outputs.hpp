#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontends/formats/onnx/model.hpp"
#include "lib/logic/program.hpp"

namespace lpcheck::foreign {

/// A tree's number and a node's.
using NodeKey = std::pair<std::int64_t, std::int64_t>;

/// The lists among an ensemble's attributes; empty if absent. Reals may be stored as floats or as a tensor.
std::vector<std::int64_t> tree_ids(const onnx::NodeProto& ensemble, const std::string& name);
std::vector<double> tree_reals(const onnx::NodeProto& ensemble, const std::string& name);

/// What an ONNX tree ensemble predicts, as `meta` entries. An output is its base value plus the aggregate of the
/// leaves that a state reaches, passed through the post-transform.
class TreeOutputs {
 public:
  explicit TreeOutputs(const onnx::NodeProto& ensemble);

  /// `value`, or `target_N` or `class_N` for each output.
  [[nodiscard]] std::vector<Meta> of_leaf(const NodeKey& leaf) const;
  /// The base values, the classes' labels, and the aggregate and post-transform unless they are SUM and NONE.
  [[nodiscard]] std::vector<Meta> of_ensemble() const;

 private:
  using Scores = std::map<std::int64_t, double>;

  [[nodiscard]] std::string text_attribute(const std::string& name, const std::string& usual) const;
  [[nodiscard]] std::vector<Meta> entries(const std::string& prefix, const Scores& scores) const;

  const onnx::NodeProto& ensemble_;
  std::string kind_;
  std::vector<std::string> labels_;
  std::map<NodeKey, Scores> leaves_;
  /// For two classes, exporters store the second's score alone, and under the first's id.
  bool one_score_for_two_classes_ = false;
  /// What the two classes' scores add up to in each leaf: a tree's share of 1 for probabilities, 0 for margins.
  float leaf_total_ = 0;
};

}  // namespace lpcheck::foreign
