#include "lib/tree/coarse_histogram.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "lib/support/simd.hpp"

namespace lpcheck::cart {
namespace {

struct alignas(kRootsAtOnce * sizeof(std::uint64_t)) RootSums {
  std::array<std::uint64_t, kRootsAtOnce> of_root{};

  void add(const RootSums other) {
    for (std::size_t r = 0; r < kRootsAtOnce; ++r) of_root[r] += other.of_root[r];
  }
};

}  // namespace

CoarsePacking::CoarsePacking(FixedPoint fixed, std::size_t rows)
    : fixed_(fixed),
      total_bits_(64 - static_cast<int>(std::bit_width(rows))),
      dropped_bits_(std::max(kSumBits - total_bits_, 0)) {}

Sum CoarsePacking::unpack(std::uint64_t packed) const {
  const std::uint64_t rows = packed >> total_bits_;
  return {static_cast<std::int64_t>((packed - (rows << total_bits_)) << dropped_bits_),
          static_cast<std::int64_t>(rows)};
}

double CoarsePacking::slack(std::int64_t rows) const { return std::ldexp(rows, dropped_bits_); }

/// Each addition serves two features, in a table of the bins of both.
CoarseHistogram coarse_histogram(const Features& features, const NodeRows& node, CoarsePacking packing) {
  constexpr std::size_t kCells = kCoarseBins * kCoarseBins;
  // Blocks keep the rows and their responses in cache while every group takes its turn.
  constexpr std::size_t kBlockRows = 16384;
  const auto& groups = features.coarse_groups();
  std::vector<std::uint64_t> tables(2 * groups.size() * kCells);
  std::vector<std::uint64_t> addends(std::min(kBlockRows, node.rows.size()));
  for (std::size_t start = 0; start < node.rows.size(); start += kBlockRows) {
    const auto block = node.rows.subspan(start, std::min(kBlockRows, node.rows.size() - start));
    with_widest_vectors([packing, responses = node.responses.subspan(start, block.size()), out = addends.data()] {
      std::ranges::transform(responses, out, [&](double response) { return packing.pack(response); });
    });
    for (std::size_t g = 0; g < groups.size(); ++g) {
      std::uint64_t* first = &tables[2 * g * kCells];
      const std::uint32_t* bins = groups[g].data();
      const std::uint64_t* next = addends.data();
#pragma GCC unroll 4
      for (const std::uint32_t row : block) {
        const std::uint32_t cells = bins[row];
        const std::uint64_t value = *next++;
        first[cells % kCells] += value;
        first[kCells + cells / kCells] += value;
      }
    }
  }
  CoarseHistogram sums(Features::kGroupColumns * groups.size() * kCoarseBins);
  for (std::size_t pair = 0; pair < 2 * groups.size(); ++pair) {
    std::uint64_t* of_pair = &sums[2 * pair * kCoarseBins];
    for (std::size_t second = 0; second < kCoarseBins; ++second) {
      const auto cells = std::span(tables).subspan(pair * kCells + second * kCoarseBins, kCoarseBins);
      std::transform(cells.begin(), cells.end(), of_pair, of_pair, std::plus());
      of_pair[kCoarseBins + second] = std::accumulate(cells.begin(), cells.end(), std::uint64_t{0});
    }
  }
  return sums;
}

/// A row falls in the same bins for every root, so one addition of vectors serves them all.
std::vector<CoarseHistogram> root_histograms(const Features& features, std::span<const Root> roots) {
  constexpr std::size_t kBlockRows = 1024;
  constexpr std::size_t kGroupBins = Features::kGroupColumns * kCoarseBins;
  const auto& groups = features.coarse_groups();
  std::vector<RootSums> sums(groups.size() * kGroupBins);
  std::vector<RootSums> addends(kBlockRows);
  for (std::size_t start = 0; start < features.rows(); start += kBlockRows) {
    const std::size_t rows = std::min(kBlockRows, features.rows() - start);
    for (std::size_t r = 0; r < roots.size(); ++r) {
      const auto [responses, packing] = roots[r];
      for (std::size_t row = 0; row < rows; ++row) addends[row].of_root[r] = packing.pack(responses[start + row]);
    }
    for (std::size_t g = 0; g < groups.size(); ++g) {
      with_widest_vectors([rows, table = &sums[g * kGroupBins], bins = &groups[g][start], added = addends.data()] {
        for (std::size_t row = 0; row < rows; ++row) {
          const RootSums addend = added[row];
          const std::uint32_t of_row = bins[row];
          for (std::size_t c = 0; c < Features::kGroupColumns; ++c)
            table[c * kCoarseBins + (of_row >> (c * Features::kCoarseBits)) % kCoarseBins].add(addend);
        }
      });
    }
  }
  std::vector<CoarseHistogram> histograms(roots.size());
  for (std::size_t r = 0; r < roots.size(); ++r) {
    for (const RootSums& bin : sums) histograms[r].push_back(bin.of_root[r]);
  }
  return histograms;
}

}  // namespace lpcheck::cart
