// The weighted Gini impurity of a split is least where its score is greatest: the sum over both sides of (squared class
// counts) / (rows). One row changes the score by at most 2, so the scores at the ends of a block of rows bound those
// inside it, and most blocks need not be read.
#include "lib/tree/classification.hpp"

#include <algorithm>

#include "lib/tree/sorting.hpp"

namespace lpcheck {
namespace {

using ClassCounts = std::vector<std::int64_t>;

/// The two sides of a node, as a cut moves through it.
class Sides {
 public:
  /// Each counts the rows of the whole column before a place: the node's start, the cut, and the node's end.
  Sides(const ClassCounts& start, ClassCounts cut, ClassCounts end) : left_(std::move(cut)), right_(std::move(end)) {
    for (std::size_t c = 0; c < start.size(); ++c) {
      right_[c] -= left_[c];
      left_[c] -= start[c];
      left_rows_ += left_[c];
      right_rows_ += right_[c];
      left_squares_ += left_[c] * left_[c];
      right_squares_ += right_[c] * right_[c];
    }
  }

  void move_left(std::uint32_t label) {
    left_squares_ += 2 * left_[label]++ + 1;
    right_squares_ -= 2 * right_[label]-- - 1;
    ++left_rows_;
    --right_rows_;
  }

  /// Neither side may be empty.
  [[nodiscard]] double score() const {
    const auto real = [](std::int64_t count) { return static_cast<double>(count); };
    return (real(left_squares_) * real(right_rows_) + real(right_squares_) * real(left_rows_)) /
           (real(left_rows_) * real(right_rows_));
  }

 private:
  ClassCounts left_;
  ClassCounts right_;
  std::int64_t left_rows_ = 0;
  std::int64_t right_rows_ = 0;
  std::int64_t left_squares_ = 0;
  std::int64_t right_squares_ = 0;
};

/// With one feature, every node is a stretch of the sorted rows.
class Classifier {
 public:
  Classifier(std::vector<cart::Keyed> rows, std::size_t classes, const TreeOptions& options)
      : rows_(std::move(rows)), block_rows_(std::max<std::size_t>(128, 16 * classes)), options_(options) {
    ClassCounts counts(classes);
    for (std::size_t begin = 0; begin <= rows_.size(); begin += block_rows_) {
      before_block_.push_back(counts);
      for (const cart::Keyed row : stretch(begin, std::min(begin + block_rows_, rows_.size()))) ++counts[row.payload];
    }
  }

  [[nodiscard]] Tree grow(std::size_t begin, std::size_t end, std::size_t depth) const {
    ClassCounts counts = counts_before(end);
    std::ranges::transform(counts, counts_before(begin), counts.begin(), std::minus());
    const auto rows = static_cast<std::int64_t>(end - begin);
    std::int64_t squares = 0;
    for (const std::int64_t count : counts) squares += count * count;
    Tree node{.rows = end - begin,
              .risk = static_cast<double>(rows * rows - squares) / static_cast<double>(rows) /
                      static_cast<double>(rows_.size()),
              .value = static_cast<double>(std::ranges::max_element(counts) - counts.begin())};
    const std::size_t cut = cart::may_split(node, depth, rows_.size(), options_) ? best_cut(begin, end) : 0;
    if (cut == 0) return node;
    node.threshold = cart::midway(rows_[cut - 1].value(), rows_[cut].value());
    node.children.push_back(grow(begin, cut, depth + 1));
    node.children.push_back(grow(cut, end, depth + 1));
    return node;
  }

 private:
  [[nodiscard]] std::span<const cart::Keyed> stretch(std::size_t begin, std::size_t end) const {
    return std::span(rows_).subspan(begin, end - begin);
  }

  [[nodiscard]] ClassCounts counts_before(std::size_t place) const {
    ClassCounts counts = before_block_[place / block_rows_];
    for (const cart::Keyed row : stretch(place - place % block_rows_, place)) ++counts[row.payload];
    return counts;
  }

  [[nodiscard]] bool may_cut(std::size_t place) const {
    return cart::separable(rows_[place - 1].value(), rows_[place].value());
  }

  /// The first row that goes right, or 0 if no split is allowed.
  [[nodiscard]] std::size_t best_cut(std::size_t begin, std::size_t end) const {
    const ClassCounts at_begin = counts_before(begin);
    const ClassCounts at_end = counts_before(end);
    const auto sides_at = [&](std::size_t cut) { return Sides(at_begin, counts_before(cut), at_end); };
    const std::size_t least = options_.least_leaf_rows(rows_.size());
    std::vector<std::pair<std::size_t, double>> edges;
    double reached = 0;
    for (std::size_t cut = begin + least;; cut = std::min(end - least, (cut / block_rows_ + 1) * block_rows_)) {
      edges.emplace_back(cut, sides_at(cut).score());
      if (may_cut(cut)) reached = std::max(reached, edges.back().second);
      if (cut == end - least) break;
    }
    // The last cut is a block by itself.
    edges.emplace_back(end - least + 1, edges.back().second);

    std::size_t best = 0;
    double best_score = 0;
    for (std::size_t e = 0; e + 1 < edges.size(); ++e) {
      const auto [first, first_score] = edges[e];
      const auto [next, next_score] = edges[e + 1];
      if ((first_score + next_score) / 2 + static_cast<double>(next - first + 1) < reached) continue;
      Sides sides = sides_at(first);
      for (std::size_t cut = first; cut < next; sides.move_left(rows_[cut++].payload)) {
        if (const double score = sides.score(); score > best_score * (1 + cart::kTie) && may_cut(cut)) {
          best_score = score;
          best = cut;
        }
      }
    }
    return best;
  }

  std::vector<cart::Keyed> rows_;  ///< with their labels
  std::size_t block_rows_;
  std::vector<ClassCounts> before_block_;
  TreeOptions options_;
};

}  // namespace

Tree fit_classification(const std::vector<float>& values, std::span<const std::uint32_t> labels,
                        const TreeOptions& options) {
  const std::size_t classes = std::size_t{std::ranges::max(labels)} + 1;
  Tree tree = Classifier(cart::sorted_by_value(values, labels), classes, options).grow(0, values.size(), 0);
  prune(tree, options.alpha);
  return tree;
}

}  // namespace lpcheck
