#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace lpcheck::proof {

/// Shows that one case of a violation holds nowhere in a box: a weighted sum of the case's inequalities, which would
/// hold wherever they all do, cannot reach its level there.
struct Closure {
  std::uint32_t case_number = 0;
  /// Positions among the case's inequalities, each with a weight above 0 and at most 1.
  std::vector<std::pair<std::uint32_t, double>> multipliers;
  /// Activations by number, each with the slope of the line that bounds it. The checker finds the line's offset itself,
  /// so a wrong slope can only make the check fail.
  std::vector<std::pair<std::uint32_t, double>> slopes;
};

struct Split {
  std::uint32_t side = 0;
  double at = 0;
};

/// A box. A case that is closed in it is closed in its parts, and a box that is not split must have none left open.
struct TreeNode {
  std::vector<Closure> closures;
  std::optional<Split> split;
};

/// In preorder: after a node that is split come all the nodes below the cut, and then all those above it.
using Tree = std::vector<TreeNode>;

inline constexpr std::size_t kMostNodes = 500'000;

}  // namespace lpcheck::proof
