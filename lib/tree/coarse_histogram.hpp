#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/tree/features.hpp"
#include "lib/tree/node_sums.hpp"

/// Histograms of few bins, for every feature at once. Filling them is the largest part of fitting a wide layer.
namespace lpcheck::cart {

inline constexpr std::size_t kCoarseBins = std::size_t{1} << Features::kCoarseBits;

/// By feature, then by coarse bin, a packed sum. A child's is its parent's less its sibling's.
using CoarseHistogram = std::vector<std::uint64_t>;

/// Puts a Sum in one word: the rows in the high bits, and below them the total without its last digits.
class CoarsePacking {
 public:
  /// For a tree with so many rows in all.
  CoarsePacking(FixedPoint fixed, std::size_t rows);

  [[nodiscard]] std::uint64_t pack(double response) const {
    return (std::uint64_t{1} << total_bits_) + static_cast<std::uint64_t>(fixed_(response) >> dropped_bits_);
  }
  [[nodiscard]] Sum unpack(std::uint64_t packed) const;
  /// The most by which the total of so many rows falls short.
  [[nodiscard]] double slack(std::int64_t rows) const;

 private:
  FixedPoint fixed_;
  int total_bits_;
  int dropped_bits_;
};

CoarseHistogram coarse_histogram(const Features& features, const NodeRows& node, CoarsePacking packing);

/// As many as one cache line holds sums for.
inline constexpr std::size_t kRootsAtOnce = 8;

struct Root {
  std::span<const double> responses;
  CoarsePacking packing;
};

/// The histograms of all the rows, for up to kRootsAtOnce trees. Together they cost about what two would alone.
std::vector<CoarseHistogram> root_histograms(const Features& features, std::span<const Root> roots);

}  // namespace lpcheck::cart
