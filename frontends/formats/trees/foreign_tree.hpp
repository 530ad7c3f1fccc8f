#pragma once

#include <string>
#include <vector>

#include "frontends/formats/trees/tree_import.hpp"

/// What the readers of other tools' trees share.
namespace lpcheck::foreign {

/// The names that a user gave to numbered features, if any.
class FeatureNames {
 public:
  FeatureNames(const std::string& list, std::string file);

  /// `feature_N` unless names were given.
  [[nodiscard]] std::string of(std::size_t index) const;
  [[nodiscard]] const std::vector<std::string>& given() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::string file_;
};

/// Holds for exactly the values that, once rounded to float32, are at most `threshold`.
Formula at_most_as_float32(const std::string& variable, float threshold);

/// Declares the states, and checks the result as the parser checks any program.
ProgramFile finished(Program program, const std::vector<std::string>& states, const std::string& file);

/// Whether the text has a line as scikit-learn's export_text writes them.
bool is_printed_tree(std::string_view text);
Import read_printed_trees(std::string_view text, const std::string& file, const FeatureNames& names);
/// Likewise for scikit-learn's export_graphviz.
bool is_graphviz_tree(std::string_view text);
Import read_graphviz_trees(std::string_view text, const std::string& file, const FeatureNames& names);
/// Likewise for trees_to_dataframe of XGBoost or LightGBM.
bool is_tree_frame(std::string_view text);
Import read_tree_frame(std::string_view text, const std::string& file, const FeatureNames& names);
bool has_onnx_trees(const std::string& bytes, const std::string& file);
Import read_onnx_trees(const std::string& bytes, const std::string& file, const FeatureNames& names);

}  // namespace lpcheck::foreign
