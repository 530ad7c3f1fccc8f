#pragma once

#include <functional>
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

struct RegressionTask {
  std::span<const double> responses;
  TreeOptions options;
};

/// The same trees for several responses, which share some of the work. `accept` gets each with its task's position, on
/// any thread; that task's responses are not read after that.
void fit_regressions(const Features& features, std::span<const RegressionTask> tasks,
                     const std::function<void(std::size_t, const Regression&)>& accept);

}  // namespace lpcheck
