#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lib/tree/coarse_histogram.hpp"

/// The best split of one node of a regression tree.
namespace lpcheck::cart {

struct Split {
  double score = -1;
  std::size_t feature = 0;
  double threshold = 0;
};

class SplitSearch {
 public:
  /// The features and all the responses must outlive it. A side has at least `least` rows.
  SplitSearch(const Features& features, std::span<const double> responses, FixedPoint fixed, std::size_t least);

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
  [[nodiscard]] bool is_member(std::uint32_t row) const { return visits_[row] == visit_; }

  const Features& features_;
  std::span<const double> responses_;
  FixedPoint fixed_;
  std::int64_t least_;
  CoarsePacking packing_;
  /// The node that is being searched has this number, and has written it at each of its rows.
  std::uint8_t visit_ = 0;
  std::vector<std::uint8_t> visits_;
};

}  // namespace lpcheck::cart
