#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "grammar/requirement.hpp"

/// VNN-LIB, the part of SMT-LIB in which the Verification of Neural Networks Competition states its properties.
namespace lpcheck {

/// An input or an output, as version 2 declares it.
struct VnnLibTensor {
  std::string name;
  std::string type;
  std::vector<std::size_t> shape;
  std::size_t size = 1;
  /// What the model calls it, if the file says.
  std::string onnx_name;
};

/// A file asserts an unsafe condition over a network's inputs `X_i` and outputs `Y_j`. The elements of version 2's
/// tensors get those names, in order.
struct VnnLibProperty {
  /// Empty in version 1.
  std::vector<VnnLibTensor> input_tensors;
  std::vector<VnnLibTensor> output_tensors;
  /// Whether it declares real numbers, and no type that a runtime rounds to.
  bool is_real = true;
  /// The line that declares each input, and each output.
  std::vector<std::size_t> input_lines;
  std::vector<std::size_t> output_lines;
  /// That the condition is never met. The premise is what it says of the inputs alone.
  Implication claim;
  /// Of the first assertion that names an output, or else of the last.
  std::size_t line = 0;
};

/// Whether the text opens as VNN-LIB does, and as no `.lp` file can.
bool is_vnnlib(std::string_view text);
/// An InputError shows `file`, the line, the column, the line's text and a caret.
VnnLibProperty parse_vnnlib(std::string_view text, std::string_view file);

}  // namespace lpcheck
