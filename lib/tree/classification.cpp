#include "lib/tree/classification.hpp"

#include <algorithm>

#include "lib/support/memory.hpp"

namespace lpcheck {
namespace {

struct Labelled {
  float value;
  std::uint32_t label;
};

/// With one feature, every node is a stretch of the sorted rows.
class Classifier {
 public:
  Classifier(std::size_t rows, std::size_t classes, const TreeOptions& options)
      : all_rows_(rows), classes_(classes), options_(options) {}

  [[nodiscard]] Tree grow(std::span<const Labelled> rows, std::size_t depth) const {
    std::vector<std::uint64_t> counts(classes_);
    for (const Labelled& row : rows) ++counts[row.label];
    std::uint64_t squares = 0;
    for (const std::uint64_t count : counts) squares += count * count;
    Tree node{.rows = rows.size(),
              .risk = static_cast<double>(rows.size() * rows.size() - squares) / static_cast<double>(rows.size()) /
                      static_cast<double>(all_rows_),
              .value = static_cast<double>(std::ranges::max_element(counts) - counts.begin())};
    const std::size_t cut = cart::may_split(node, depth, all_rows_, options_) ? best_cut(rows, counts, squares) : 0;
    if (cut == 0) return node;
    node.threshold = cart::midway(rows[cut - 1].value, rows[cut].value);
    node.children.push_back(grow(rows.first(cut), depth + 1));
    node.children.push_back(grow(rows.subspan(cut), depth + 1));
    return node;
  }

 private:
  /// The number of rows that go left, or 0 if no split is allowed. The weighted Gini impurity is least where the
  /// sum over both sides of (squared class counts) / (rows) is greatest.
  [[nodiscard]] std::size_t best_cut(std::span<const Labelled> rows, const std::vector<std::uint64_t>& counts,
                                     std::uint64_t right_squares) const {
    const std::size_t least = options_.least_leaf_rows(all_rows_);
    std::vector<std::uint64_t> left(classes_);
    std::uint64_t left_squares = 0;
    std::size_t best = 0;
    double best_score = 0;
    for (std::size_t cut = 1; cut + least <= rows.size(); ++cut) {
      const std::uint32_t label = rows[cut - 1].label;
      left_squares += 2 * left[label] + 1;
      right_squares -= 2 * (counts[label] - left[label]) - 1;
      ++left[label];
      if (cut < least || !cart::separable(rows[cut - 1].value, rows[cut].value)) continue;
      const auto real = [](std::uint64_t count) { return static_cast<double>(static_cast<std::int64_t>(count)); };
      const double score = (real(left_squares) * real(rows.size() - cut) + real(right_squares) * real(cut)) /
                           (real(cut) * real(rows.size() - cut));
      if (score > best_score * (1 + cart::kTie)) {
        best_score = score;
        best = cut;
      }
    }
    return best;
  }

  std::size_t all_rows_;
  std::size_t classes_;
  TreeOptions options_;
};

}  // namespace

Tree fit_classification(const std::vector<float>& values, std::span<const std::uint32_t> labels,
                        const TreeOptions& options) {
  auto rows = room_for<Labelled>(values.size());
  for (const std::uint32_t row : cart::sorted_rows(values)) rows.push_back({values[row], labels[row]});
  Tree tree = Classifier(rows.size(), std::size_t{std::ranges::max(labels)} + 1, options).grow(rows, 0);
  prune(tree, options.alpha);
  return tree;
}

}  // namespace lpcheck
