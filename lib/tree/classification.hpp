#pragma once

#include <span>
#include <vector>

#include "lib/tree/tree.hpp"

namespace lpcheck {

/// Exact CART with Gini impurity on a single feature, pruned. Labels are small integers from 0.
Tree fit_classification(const std::vector<float>& values, std::span<const std::uint32_t> labels,
                        const TreeOptions& options);

}  // namespace lpcheck
