#pragma once

#include <string>
#include <vector>

#include "frontends/formats/onnx/model.hpp"
#include "lib/logic/formula.hpp"

namespace lpcheck::foreign {

/// One of the trees' features, as a monotone function of one of the model's inputs.
struct Feature {
  struct Step {
    /// `f` rounds to float32; the others are arithmetic with the operand.
    char operation = 'f';
    double operand = 0;
  };

  /// Its place among the columns of all inputs.
  std::size_t column = 0;
  std::vector<Step> steps;

  /// Holds for exactly the values of the input at which the feature, as the model rounds it, is at most the threshold,
  /// or `strictly` below it.
  [[nodiscard]] Formula at_most(const std::string& variable, double threshold, bool strictly) const;
};

/// What comes before a tree ensemble: casts, scalers, and the choosing and joining of a data frame's columns.
struct FeatureMap {
  std::vector<Feature> features;
  /// The number of the inputs' columns; 0 if the model does not say.
  std::size_t columns = 0;
  /// Those of the inputs, if each is one column.
  std::vector<std::string> names;

  /// `least` is the number of features that the trees use. Any other operator on the way is an InputError.
  static FeatureMap of(const onnx::GraphProto& graph, const onnx::NodeProto& ensemble, std::size_t least);
};

}  // namespace lpcheck::foreign
