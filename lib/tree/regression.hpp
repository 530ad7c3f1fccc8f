#pragma once

#include <span>
#include <vector>

#include "lib/tree/features.hpp"

namespace lpcheck {

struct Regression {
  Tree tree;
  /// The number of each row's leaf, counted left to right.
  std::vector<std::uint32_t> leaves;
};

/// Exact CART with squared error, pruned.
Regression fit_regression(const Features& features, std::span<const double> responses, const TreeOptions& options);

}  // namespace lpcheck
