// The oracle is CART as a textbook has it: every threshold of every feature, then one weakest link at a time.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "lib/support/error.hpp"
#include "lib/support/random.hpp"
#include "lib/tree/classification.hpp"
#include "lib/tree/regression.hpp"
#include "lib/tree/sorting.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

struct NaiveCart {
  std::vector<std::vector<float>> features;
  std::vector<double> targets;
  bool gini = false;
  TreeOptions options;

  double risk(const std::vector<std::size_t>& rows) const {
    const auto count = static_cast<double>(rows.size());
    std::map<double, double> classes;
    double mean = 0;
    for (const std::size_t row : rows) {
      if (gini) ++classes[targets[row]];
      mean += targets[row] / count;
    }
    double sum = 0;
    for (const std::size_t row : rows)
      sum += gini ? 1 - classes[targets[row]] / count : (targets[row] - mean) * (targets[row] - mean);
    return sum / static_cast<double>(targets.size());
  }

  Tree grow(const std::vector<std::size_t>& rows, std::size_t depth) const {
    Tree node{.rows = rows.size(), .risk = risk(rows)};
    if (depth == options.max_depth || node.risk < 1e-17) return node;
    const double least = std::max(1.0, std::ceil(options.min_leaf * static_cast<double>(targets.size())));
    double best = 1e300;
    std::array<std::vector<std::size_t>, 2> best_sides;
    for (std::size_t f = 0; f < features.size(); ++f) {
      std::vector<float> values;
      for (const std::size_t row : rows) values.push_back(features[f][row]);
      std::ranges::sort(values);
      for (std::size_t i = 1; i < values.size(); ++i) {
        if (values[i] <= values[i - 1] + 1e-7F || static_cast<double>(std::min(i, values.size() - i)) < least) continue;
        const double threshold = (static_cast<double>(values[i - 1]) + values[i]) / 2;
        std::array<std::vector<std::size_t>, 2> sides;
        for (const std::size_t row : rows) sides.at(features[f][row] <= threshold ? 0 : 1).push_back(row);
        if (const double left = risk(sides[0]) + risk(sides[1]); left < best - 1e-12 * node.risk) {
          std::tie(best, best_sides, node.feature, node.threshold) = std::tuple(left, sides, f, threshold);
        }
      }
    }
    if (best < 1e300) node.children = {grow(best_sides[0], depth + 1), grow(best_sides[1], depth + 1)};
    return node;
  }

  static std::pair<double, double> find_weakest(Tree& node, std::pair<double, Tree*>& weakest) {
    if (node.is_leaf()) return {node.risk, 1};
    const auto [left_risk, left_leaves] = find_weakest(node.children[0], weakest);
    const auto [right_risk, right_leaves] = find_weakest(node.children[1], weakest);
    const double alpha = (node.risk - left_risk - right_risk) / (left_leaves + right_leaves - 1);
    if (alpha < weakest.first) weakest = {alpha, &node};
    return {left_risk + right_risk, left_leaves + right_leaves};
  }

  Tree fit() const {
    std::vector<std::size_t> rows(targets.size());
    std::iota(rows.begin(), rows.end(), 0);
    Tree tree = grow(rows, 0);
    while (options.alpha > 0) {
      std::pair<double, Tree*> weakest{1e300, nullptr};
      find_weakest(tree, weakest);
      if (weakest.first > options.alpha) break;
      weakest.second->children.clear();
    }
    return tree;
  }
};

std::string outline(const Tree& tree) {
  if (tree.is_leaf()) return std::to_string(tree.rows);
  return fmt::format("(x{} <= {} ? {} : {})", tree.feature, tree.threshold, outline(tree.children[0]),
                     outline(tree.children[1]));
}

/// Columns that are smooth, heavily tied, closer than the tolerance, or copies of the first.
NaiveCart random_problem(std::size_t features, bool gini) {
  Random random(static_cast<std::uint64_t>(pick(0, 1 << 30)));
  const auto rows = static_cast<std::size_t>(pick(1, 120));
  NaiveCart problem{
      {},
      {},
      gini,
      {static_cast<std::size_t>(pick(1, 4)), one_of({0.0, 0.01, 0.1, 0.3}), one_of({0.0, 0.00317, 0.0413})}};
  for (std::size_t f = 0; f < features; ++f) {
    std::vector<float> column(rows);
    const int kind = pick(0, f == 0 ? 2 : 3);
    for (std::size_t row = 0; row < rows; ++row) {
      const double draw = random.normal();
      column[row] = static_cast<float>(kind == 0   ? draw
                                       : kind == 1 ? std::round(draw)
                                       : kind == 2 ? draw * 1e-6
                                                   : -problem.features[0][row]);
    }
    problem.features.push_back(column);
  }
  const double noise = one_of({0.0, 0.1, 3.0});
  const bool stepped = gini || chance(40);
  for (std::size_t row = 0; row < rows; ++row) {
    const double signal =
        std::tanh(problem.features.back()[row]) + (problem.features[0][row] > 0 ? 1.0 : 0.0) + noise * random.normal();
    problem.targets.push_back(stepped ? std::abs(std::round(2 * signal)) : signal);
  }
  return problem;
}

TEST(Tree, RegressionEqualsExhaustiveCart) {
  for_all(400, [] {
    const NaiveCart problem = random_problem(static_cast<std::size_t>(pick(1, 6)), false);
    const auto [tree, leaves] = fit_regression(Features(problem.features), problem.targets, problem.options);
    ASSERT_EQ(outline(tree), outline(problem.fit()));
    for (std::size_t row = 0; row < leaves.size(); ++row) {
      std::size_t before = 0;
      for (const Tree* node = &tree; !node->is_leaf();) {
        const bool goes_right = problem.features[node->feature][row] > node->threshold;
        before += goes_right ? 1 + std::ranges::count(outline(node->children[0]), '?') : 0;
        node = &node->children[goes_right ? 1 : 0];
      }
      ASSERT_EQ(leaves[row], before);
    }
  });
}

TEST(Tree, RegressionsFittedTogetherEqualExhaustiveCart) {
  for_all(30, [] {
    NaiveCart problem = random_problem(static_cast<std::size_t>(pick(1, 6)), false);
    std::vector<std::vector<double>> responses(static_cast<std::size_t>(pick(1, 19)), problem.targets);
    std::vector<RegressionTask> tasks;
    for (std::size_t t = 0; t < responses.size(); ++t) {
      const std::vector<float>& feature = problem.features[t % problem.features.size()];
      for (std::size_t row = 0; row < feature.size(); ++row)
        responses[t][row] += static_cast<double>(t) * std::tanh(feature[row]);
      tasks.push_back({responses[t], problem.options});
    }
    std::vector<Tree> trees(tasks.size());
    fit_regressions(Features(problem.features), tasks,
                    [&](std::size_t t, const Regression& fitted) { trees[t] = fitted.tree; });
    for (std::size_t t = 0; t < trees.size(); ++t) {
      problem.targets = responses[t];
      ASSERT_EQ(outline(trees[t]), outline(problem.fit()));
    }
  });
}

TEST(Tree, SortsLongColumnsAsAStableSortDoes) {
  Random random(0);
  for (const double saturation : {0.0, 30.0}) {
    std::vector<float> values(40000);
    for (float& value : values)
      value = static_cast<float>(saturation > 0 ? std::tanh(saturation * random.normal()) : 1e3 * random.normal());
    std::vector<std::uint32_t> rows(values.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return values[row]; });
    const std::vector<cart::Keyed> sorted = cart::sorted_by_value(values);
    for (std::size_t rank = 0; rank < rows.size(); ++rank) {
      ASSERT_EQ(sorted[rank].payload, rows[rank]);
      ASSERT_EQ(sorted[rank].value(), values[rows[rank]]);
    }
  }
}

TEST(Tree, ClassificationEqualsExhaustiveCart) {
  for_all(200, [] {
    const NaiveCart problem = random_problem(1, true);
    const std::vector<std::uint32_t> labels(problem.targets.begin(), problem.targets.end());
    ASSERT_EQ(outline(fit_classification(problem.features[0], labels, problem.options)), outline(problem.fit()));
  });
}

}  // namespace
}  // namespace lpcheck::test
