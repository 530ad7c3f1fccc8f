#include "frontends/formats/trees/tree_import.hpp"

#include "frontends/formats/trees/foreign_tree.hpp"
#include "frontends/io/decoding.hpp"
#include "grammar/binary.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

bool is_tree_text(std::string_view start) {
  return foreign::is_printed_tree(start) || foreign::is_graphviz_tree(start) || foreign::is_tree_frame(start);
}

bool is_tree_model(InputFile file) {
  return foreign::has_onnx_trees(read_all(unpacked(file.bytes(), file.name()), limits::kNetworkBytes, file.name()),
                                 file.name());
}

Import load_program_or_trees(const std::string& path, const std::string& states) {
  InputFile file(path);
  file.make_rereadable();
  const foreign::FeatureNames names(states, file.name());
  // An ONNX model starts with its version, as field 1.
  if (has_extension(path, ".onnx") || file.peek(1).starts_with('\x08')) {
    return foreign::read_onnx_trees(read_all(file.bytes(), limits::kNetworkBytes, file.name()), file.name(), names);
  }
  if (!is_encoded_program(file.peek(32)) && !has_extension(path, ".lpb")) {
    const std::string text = read_all(as_text(file.bytes(), file.name()), limits::kProgramBytes, file.name());
    if (!is_utf8(text)) refuse("{}: the text is not UTF-8; save it as UTF-8", file.name());
    if (foreign::is_printed_tree(text)) return foreign::read_printed_trees(text, file.name(), names);
    if (foreign::is_graphviz_tree(text)) return foreign::read_graphviz_trees(text, file.name(), names);
    if (foreign::is_tree_frame(text)) return foreign::read_tree_frame(text, file.name(), names);
  }
  if (!states.empty())
    refuse("{}: --state names the features of imported trees, and this file holds none", file.name());
  return {load_program(file)};
}

}  // namespace lpcheck
