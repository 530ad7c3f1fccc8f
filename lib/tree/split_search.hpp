#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lib/tree/features.hpp"

/// The best split of one node of a regression tree.
namespace lpcheck::cart {

/// Responses are summed in fixed point. The sums are then exact, so two features that cut off the same rows tie
/// exactly.
struct FixedPoint {
  /// For so many responses, from `lowest` to `highest`.
  FixedPoint(double lowest, double highest, std::size_t rows);
  std::int64_t operator()(double response) const { return static_cast<std::int64_t>((response - base) * scale); }

  double base;
  double scale = 0;
};

struct Sum {
  std::int64_t total = 0;
  std::int64_t rows = 0;

  void add(const Sum& other) {
    total += other.total;
    rows += other.rows;
  }
};

struct NodeRows {
  /// In ascending order, with their responses.
  std::span<std::uint32_t> rows;
  std::span<double> responses;
  Sum sum;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

struct Split {
  double score = -1;
  std::size_t feature = 0;
  double threshold = 0;
};

/// By feature, then by coarse bin: the rows in the high bits, and below them the total of their responses without the
/// last digits. A child's is its parent's less its sibling's.
using CoarseHistogram = std::vector<std::uint64_t>;

class SplitSearch {
 public:
  /// The features and all the responses must outlive it. A side has at least `least` rows.
  SplitSearch(const Features& features, std::span<const double> responses, FixedPoint fixed, std::size_t least);

  [[nodiscard]] CoarseHistogram coarse_histogram(const NodeRows& node) const;
  [[nodiscard]] std::optional<Split> best_split(const NodeRows& node, const CoarseHistogram& coarse);

 private:
  struct Candidate {
    double upper_bound;
    std::size_t bin;
    Sum before;
  };

  [[nodiscard]] std::vector<Candidate> candidates(const NodeRows& node, std::span<const Sum> sums, double slack,
                                                  double least_score) const;
  [[nodiscard]] double coarse_bound(const NodeRows& node, const CoarseHistogram& coarse, std::size_t feature) const;
  void search_feature(const NodeRows& node, std::size_t feature, Split& best) const;
  void search_bin(const NodeRows& node, std::size_t feature, std::span<const Sum> sums, const Candidate& candidate,
                  Split& best) const;
  [[nodiscard]] bool is_member(std::uint32_t row) const { return (members_[row / 64] >> (row % 64) & 1U) != 0; }

  const Features& features_;
  std::span<const double> responses_;
  FixedPoint fixed_;
  std::int64_t least_;
  /// The layout of a CoarseHistogram: the bits below the rows, and those that each response loses.
  int total_bits_;
  int dropped_bits_;
  /// A bit for each row, set for those of the node that is being searched.
  std::vector<std::uint64_t> members_;
};

}  // namespace lpcheck::cart
