#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace lpcheck {

struct TreeOptions {
  std::size_t max_depth = 3;
  /// The least share of all rows in a leaf.
  double min_leaf = 0.1;
  /// Cost-complexity pruning removes each subtree that lowers the risk by at most this much for each extra leaf.
  double alpha = 0.003;

  [[nodiscard]] std::size_t least_leaf_rows(std::size_t rows) const;
};

/// A binary decision tree. A row goes left when its feature, as float32, is at most the threshold.
struct Tree {
  std::size_t feature = 0;
  double threshold = 0;
  std::vector<Tree> children;  ///< none, or left and right

  std::size_t rows = 0;
  /// The impurity times the share of all rows.
  double risk = 0;
  /// The mean response, or the commonest label.
  double value = 0;

  [[nodiscard]] bool is_leaf() const { return children.empty(); }
};

/// Weakest-link pruning. An alpha of zero prunes nothing, as in scikit-learn.
void prune(Tree& tree, double alpha);

/// What the two kinds of tree share of scikit-learn's conventions.
namespace cart {

/// A node with no more impurity than this is a leaf.
inline constexpr double kPure = std::numeric_limits<double>::epsilon();
/// Scores this close, relative to their size, are tied: the lowest feature and threshold win.
inline constexpr double kTie = 1e-12;

/// Whether a threshold may fall between two neighbouring values. The sum is in float32 on purpose.
inline bool separable(float below, float above) { return above > below + 1e-7F; }
inline double midway(float below, float above) {
  return static_cast<double>(below) / 2 + static_cast<double>(above) / 2;
}

/// Whether a node is worth a search for a split. One whose whole risk is within alpha would be pruned again.
bool may_split(const Tree& node, std::size_t depth, std::size_t all_rows, const TreeOptions& options);

}  // namespace cart
}  // namespace lpcheck
