#include "frontends/formats/trees/foreign_tree.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

void trees(const std::string& bytes) {
  const foreign::FeatureNames names(bytes.size() % 4 == 0 ? "a,b" : "", "input");
  attempt([&] { foreign::read_onnx_trees(bytes, "input", names); });
  attempt([&] { foreign::read_graphviz_trees(bytes, "input", names); });
  if (foreign::is_tree_frame(bytes)) attempt([&] { foreign::read_tree_frame(bytes, "input", names); });
  foreign::read_printed_trees(bytes, "input", names);
}

}  // namespace lpcheck::fuzz
