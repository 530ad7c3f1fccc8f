#include "lib/tree/tree.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {
namespace {

struct Leaves {
  double risk;
  double count;
};

/// Pruning bottom-up gives the same tree as cutting the weakest link again and again.
Leaves prune_below(Tree& node, double alpha) {
  if (node.is_leaf()) return {node.risk, 1};
  const Leaves left = prune_below(node.children[0], alpha);
  const Leaves right = prune_below(node.children[1], alpha);
  const Leaves both{left.risk + right.risk, left.count + right.count};
  if ((node.risk - both.risk) / (both.count - 1) > alpha) return both;
  node.children.clear();
  return {node.risk, 1};
}

}  // namespace

std::size_t TreeOptions::least_leaf_rows(std::size_t rows) const {
  return std::max<std::size_t>(1, static_cast<std::size_t>(std::ceil(min_leaf * static_cast<double>(rows))));
}

void prune(Tree& tree, double alpha) {
  if (alpha > 0) prune_below(tree, alpha);
}

bool cart::may_split(const Tree& node, std::size_t depth, std::size_t all_rows, const TreeOptions& options) {
  const double impurity = node.risk * static_cast<double>(all_rows) / static_cast<double>(node.rows);
  return depth < options.max_depth && node.rows >= 2 * options.least_leaf_rows(all_rows) && impurity > kPure &&
         node.risk > options.alpha;
}

}  // namespace lpcheck
