#include "lib/train/rule_targets.hpp"

#include <algorithm>

#include "lib/support/parallel.hpp"
#include "lib/support/statistics.hpp"
#include "lib/tree/regression.hpp"

namespace lpcheck {
namespace {

void add_leaf_means(const Tree& tree, std::vector<double>& means) {
  if (tree.is_leaf()) means.push_back(tree.value);
  for (const Tree& child : tree.children) add_leaf_means(child, means);
}

std::vector<Enclosure> intervals_around(const std::vector<double>& means) {
  constexpr double kReach = 0.25;
  std::vector<Enclosure> intervals;
  for (const double mean : means) {
    Enclosure& interval = intervals.emplace_back(Enclosure::whole());
    for (const double other : means) {
      if (other < mean) interval.low = std::max(interval.low, mean + kReach * (other - mean));
      if (other > mean) interval.high = std::min(interval.high, mean + kReach * (other - mean));
    }
  }
  return intervals;
}

}  // namespace

RuleTargets::RuleTargets(const Rows& states, const Rows& responses, TreeOptions options)
    : neurons_(responses.front().size()) {
  // In other episodes a leaf of the least size may hold a little less, and a refit would then have to cut beside it.
  constexpr double kRoomInLeaves = 1.4;
  options.min_leaf = std::max(options.min_leaf, std::min(options.min_leaf * kRoomInLeaves, 0.4));
  std::vector<std::vector<float>> columns(states.front().size());
  for (const std::vector<double>& state : states) {
    for (std::size_t s = 0; s < columns.size(); ++s) columns[s].push_back(static_cast<float>(state[s]));
  }
  const Features features(std::move(columns));
  parallel_for(neurons_.size(), [&](std::size_t n) {
    std::vector<double> own;
    RunningMoments moments;
    for (const std::vector<double>& row : responses) moments.add(own.emplace_back(row[n]));
    auto [tree, leaves] = fit_regression(features, own, options);
    std::vector<double> means;
    add_leaf_means(tree, means);
    neurons_[n] = {std::move(leaves), intervals_around(means),
                   1 / (moments.scale() * static_cast<double>(neurons_.size()))};
  });
}

}  // namespace lpcheck
