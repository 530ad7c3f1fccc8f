#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontends/formats/trees/foreign_tree.hpp"

/// Trees as text. Other texts than scikit-learn's export_text list their nodes, and are read by way of that form.
namespace lpcheck::foreign {

struct TreeDialect {
  /// How to export a tree whole and exactly.
  std::string_view advice;
  /// Whether states are rounded to float32 before they are compared.
  bool in_float32 = true;
};

struct ListedNode {
  std::size_t line = 0;
  /// A branch goes to its first child if the feature is at most the threshold, which has no exponent.
  std::string feature;
  std::string threshold;
  std::vector<std::string> children;
  /// For a leaf, as `value: [1.5]` or `class: up`.
  std::string outcome;
};

struct ListedTree {
  std::string root;
  std::map<std::string, ListedNode> nodes;
};

Import read_listed_trees(const std::vector<ListedTree>& trees, const TreeDialect& dialect, const std::string& file,
                         const FeatureNames& names);

}  // namespace lpcheck::foreign
