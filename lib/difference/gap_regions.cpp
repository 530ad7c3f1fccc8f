#include "lib/difference/gap_regions.hpp"

#include <algorithm>
#include <numeric>

#include "lib/logic/box.hpp"
#include "lib/support/statistics.hpp"
#include "lib/tree/regression.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostRegions = 3;
/// How many times the mean gap of all states a region must have.
constexpr double kLeastContrast = 1.25;

class RegionFinder {
 public:
  RegionFinder(const std::vector<std::string>& names, const StateRows& states, std::span<const double> gaps)
      : names_(names), states_(states), gaps_(gaps) {}

  void add_leaves(const Tree& tree, const Box& box, const std::vector<std::size_t>& rows,
                  std::vector<GapRegion>& regions) const {
    if (rows.empty()) return;
    if (tree.is_leaf()) return regions.push_back(measured(box, rows));
    const Rational threshold = short_threshold(tree, rows);
    for (const bool is_left : {true, false}) {
      Box part = box;
      part.intersect(names_[tree.feature],
                     Interval::where(is_left ? Relation::kLessEqual : Relation::kGreater, threshold));
      std::vector<std::size_t> inside = rows;
      std::erase_if(inside,
                    [&](std::size_t row) { return (states_[row][tree.feature] <= threshold.to_double()) != is_left; });
      add_leaves(tree.children[is_left ? 0 : 1], part, inside, regions);
    }
  }

 private:
  /// With the fewest digits that move hardly any state to the other side.
  [[nodiscard]] Rational short_threshold(const Tree& tree, const std::vector<std::size_t>& rows) const {
    const Rational exact = Rational::of_binary(tree.threshold);
    const std::size_t most_moved = std::min(tree.children[0].rows, tree.children[1].rows) / 50;
    for (int digits = 2;; ++digits) {
      Rational rounded = exact.rounded(digits - 1 - exact.decimal_exponent());
      const auto moved = std::ranges::count_if(rows, [&](std::size_t row) {
        return (states_[row][tree.feature] <= tree.threshold) != (states_[row][tree.feature] <= rounded.to_double());
      });
      if (static_cast<std::size_t>(moved) <= most_moved || digits == 9) return rounded;
    }
  }

  [[nodiscard]] GapRegion measured(const Box& box, const std::vector<std::size_t>& rows) const {
    const auto count = static_cast<double>(rows.size());
    GapRegion region{box.to_formula(names_), count / static_cast<double>(gaps_.size())};
    for (const std::size_t row : rows) {
      region.mean_gap += gaps_[row] / count;
      region.largest_gap = std::max(region.largest_gap, gaps_[row]);
    }
    return region;
  }

  const std::vector<std::string>& names_;
  const StateRows& states_;
  std::span<const double> gaps_;
};

}  // namespace

std::vector<GapRegion> find_gap_regions(const std::vector<std::string>& names, const StateRows& states,
                                        std::span<const double> gaps) {
  const double mean = gaps.empty() ? 0 : Moments::of(gaps).mean;
  if (!(mean > 0 && std::isfinite(mean)) || names.empty() || names.size() > kMostStatesOfRegions) return {};
  std::vector<std::vector<float>> columns(names.size());
  std::vector<double> relative_gaps;
  for (std::size_t row = 0; row < states.size(); ++row) {
    for (std::size_t s = 0; s < names.size(); ++s)
      columns[s].push_back(static_cast<float>(std::clamp(states[row][s], -1e38, 1e38)));
    relative_gaps.push_back(gaps[row] / mean);
  }
  const TreeOptions coarse{.max_depth = 3, .min_leaf = 0.01, .alpha = 0.005 * Moments::of(relative_gaps).variance};
  const Tree tree = fit_regression(Features(std::move(columns)), relative_gaps, coarse).tree;

  std::vector<std::size_t> rows(states.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<GapRegion> regions;
  RegionFinder(names, states, gaps).add_leaves(tree, Box(), rows, regions);
  std::erase_if(regions, [&](const GapRegion& region) { return region.mean_gap < kLeastContrast * mean; });
  std::ranges::stable_sort(regions, std::greater(), &GapRegion::mean_gap);
  regions.resize(std::min(regions.size(), kMostRegions));
  return regions;
}

}  // namespace lpcheck
