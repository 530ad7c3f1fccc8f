#pragma once

#include <string>
#include <vector>

#include "frontends/formats/stored/program_file.hpp"

namespace lpcheck {

struct Import {
  ProgramFile file;
  /// Where the program may differ from the trees that it came from.
  std::vector<std::string> warnings;
};

/// Whether text that starts so holds trees in a form that is read.
bool is_tree_text(std::string_view start);
/// Whether an ONNX model holds trees, and not a network.
bool is_tree_model(InputFile file);

/// Reads a program, or turns trees fitted elsewhere into one: each tree becomes a neuron and each leaf a rule.
/// `states` names the trees' numbered features, separated by commas; it may be empty.
Import load_program_or_trees(const std::string& path, const std::string& states);

}  // namespace lpcheck
