#include "lib/tree/regression.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/support/extremes.hpp"
#include "lib/support/memory.hpp"
#include "lib/support/parallel.hpp"
#include "lib/tree/split_search.hpp"

namespace lpcheck {
namespace {

using cart::CoarseHistogram;
using cart::NodeRows;

class Grower {
 public:
  Grower(const Features& features, std::span<const double> responses, cart::FixedPoint fixed,
         const TreeOptions& options)
      : features_(features),
        options_(options),
        fixed_(fixed),
        search_(features, responses, fixed_, options.least_leaf_rows(responses.size())),
        rows_(long_column<std::uint32_t>(responses.size())),
        responses_(room_for<double>(responses.size())),
        spare_rows_(long_column<std::uint32_t>(responses.size())),
        spare_responses_(long_column<double>(responses.size())) {
    std::iota(rows_.begin(), rows_.end(), 0);
    responses_.assign(responses.begin(), responses.end());
  }

  /// The root's histogram is made here, unless it is given.
  Regression grow(CoarseHistogram sums) && {
    Tree root;
    const NodeRows node = describe(rows_, responses_, root);
    if (cart::may_split(root, 0, rows_.size(), options_))
      split(node, root, sums.empty() ? histogram_of(node) : std::move(sums), 0);
    prune(root, options_.alpha);
    std::uint32_t leaves = 0;
    label(root, rows_, leaves);
    return {std::move(root), std::move(spare_rows_)};
  }

 private:
  NodeRows describe(std::span<std::uint32_t> rows, std::span<double> responses, Tree& tree) const {
    const auto [lowest, highest] = extremes_of(responses);
    const cart::ResponseSummary summary(responses, fixed_);
    const NodeRows node{rows, responses, {summary.fixed_total, std::ssize(rows)}, fixed_(lowest), fixed_(highest)};
    tree.rows = rows.size();
    tree.value = summary.mean;
    if (node.lowest != node.highest) tree.risk = summary.squared_error / static_cast<double>(rows_.size());
    return node;
  }

  [[nodiscard]] CoarseHistogram histogram_of(const NodeRows& node) const {
    return cart::coarse_histogram(features_, node, {fixed_, rows_.size()});
  }

  /// Moves the left rows to the front, both sides staying in order, and counts them.
  std::size_t partition(const NodeRows& node, const cart::Split& cut) {
    const float* values = features_.columns()[cut.feature].values.data();
    const double threshold = cut.threshold;
    std::size_t left = 0;
    for (std::size_t i = 0; i < node.rows.size(); ++i) {
      const std::uint32_t row = node.rows[i];
      const double response = node.responses[i];
      node.rows[left] = spare_rows_[i - left] = row;
      node.responses[left] = spare_responses_[i - left] = response;
      left += values[row] <= threshold ? 1 : 0;
    }
    std::copy_n(spare_rows_.begin(), node.rows.size() - left, node.rows.subspan(left).begin());
    std::copy_n(spare_responses_.begin(), node.rows.size() - left, node.responses.subspan(left).begin());
    return left;
  }

  void split(const NodeRows& node, Tree& tree, CoarseHistogram sums, std::size_t depth) {
    const std::optional<cart::Split> cut = search_.best_split(node, sums);
    if (!cut) return;
    tree.feature = cut->feature;
    tree.threshold = cut->threshold;
    tree.children.resize(2);
    const std::size_t left = partition(node, *cut);
    const std::array children{describe(node.rows.first(left), node.responses.first(left), tree.children[0]),
                              describe(node.rows.subspan(left), node.responses.subspan(left), tree.children[1])};
    const auto grows = [&](std::size_t side) {
      return cart::may_split(tree.children[side], depth + 1, rows_.size(), options_);
    };
    if (!grows(0) && !grows(1)) return;

    const std::size_t smaller = children[0].rows.size() <= children[1].rows.size() ? 0 : 1;
    CoarseHistogram of_smaller = histogram_of(children[smaller]);
    std::ranges::transform(sums, of_smaller, sums.begin(), std::minus());
    if (grows(smaller)) split(children[smaller], tree.children[smaller], std::move(of_smaller), depth + 1);
    if (grows(1 - smaller)) split(children[1 - smaller], tree.children[1 - smaller], std::move(sums), depth + 1);
  }

  /// Writes each row's leaf over the spare rows.
  void label(const Tree& node, std::span<const std::uint32_t> rows, std::uint32_t& leaves) {
    if (!node.is_leaf()) {
      label(node.children[0], rows.first(node.children[0].rows), leaves);
      label(node.children[1], rows.last(node.children[1].rows), leaves);
      return;
    }
    const std::uint32_t leaf = leaves++;
    for (const std::uint32_t row : rows) spare_rows_[row] = leaf;
  }

  const Features& features_;
  TreeOptions options_;
  cart::FixedPoint fixed_;
  cart::SplitSearch search_;
  /// Each node is one stretch of these two.
  std::vector<std::uint32_t> rows_;
  std::vector<double> responses_;
  std::vector<std::uint32_t> spare_rows_;
  std::vector<double> spare_responses_;
};

}  // namespace

Regression fit_regression(const Features& features, std::span<const double> responses, const TreeOptions& options) {
  return Grower(features, responses, cart::FixedPoint(responses), options).grow({});
}

void fit_regressions(const Features& features, std::span<const RegressionTask> tasks,
                     const std::function<void(std::size_t, const Regression&)>& accept) {
  parallel_for((tasks.size() + cart::kRootsAtOnce - 1) / cart::kRootsAtOnce, [&](std::size_t group) {
    const std::size_t first = group * cart::kRootsAtOnce;
    const auto own = tasks.subspan(first, std::min(cart::kRootsAtOnce, tasks.size() - first));
    std::vector<cart::FixedPoint> fixed;
    std::vector<cart::Root> roots;
    for (const RegressionTask& task : own)
      roots.push_back({task.responses, {fixed.emplace_back(task.responses), features.rows()}});
    std::vector<CoarseHistogram> histograms = cart::root_histograms(features, roots);
    parallel_for(own.size(), [&](std::size_t i) {
      const Regression fitted =
          Grower(features, own[i].responses, fixed[i], own[i].options).grow(std::move(histograms[i]));
      accept(first + i, fitted);
    });
  });
}

}  // namespace lpcheck
