#include "lib/tree/tree.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "lib/support/memory.hpp"

namespace lpcheck {
namespace {

struct Leaves {
  double risk;
  double count;
};

/// Pruning bottom-up gives the same tree as cutting the weakest link again and again.
Leaves prune_below(Tree& node, double alpha) {
  if (node.is_leaf()) return {node.risk, 1};
  const Leaves left = prune_below(node.children[0], alpha);
  const Leaves right = prune_below(node.children[1], alpha);
  const Leaves both{left.risk + right.risk, left.count + right.count};
  if ((node.risk - both.risk) / (both.count - 1) > alpha) return both;
  node.children.clear();
  return {node.risk, 1};
}

}  // namespace

std::size_t TreeOptions::least_leaf_rows(std::size_t rows) const {
  return std::max<std::size_t>(1, static_cast<std::size_t>(std::ceil(min_leaf * static_cast<double>(rows))));
}

void prune(Tree& tree, double alpha) {
  if (alpha > 0) prune_below(tree, alpha);
}

bool cart::may_split(const Tree& node, std::size_t depth, std::size_t all_rows, const TreeOptions& options) {
  const double impurity = node.risk * static_cast<double>(all_rows) / static_cast<double>(node.rows);
  return depth < options.max_depth && node.rows >= 2 * options.least_leaf_rows(all_rows) && impurity > kPure &&
         node.risk > options.alpha;
}

/// A radix sort on the bits of the values, in three passes.
std::vector<std::uint32_t> cart::sorted_rows(const std::vector<float>& values) {
  constexpr unsigned kDigitBits = 11;
  constexpr std::size_t kDigitValues = std::size_t{1} << kDigitBits;
  const auto digit = [](std::uint64_t item, unsigned pass) {
    return (item >> (32 + pass * kDigitBits)) % kDigitValues;
  };

  auto items = long_column<std::uint64_t>(values.size());
  std::array<std::array<std::uint32_t, kDigitValues>, 3> starts{};
  for (std::size_t row = 0; row < values.size(); ++row) {
    const auto bits = std::bit_cast<std::uint32_t>(values[row]);
    const std::uint32_t key = bits ^ ((0U - (bits >> 31U)) | 0x80000000U);
    items[row] = (std::uint64_t{key} << 32U) | row;
    for (unsigned pass = 0; pass < 3; ++pass) ++starts[pass][digit(items[row], pass)];
  }
  for (auto& counts : starts) std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0U);

  auto spare = long_column<std::uint64_t>(values.size());
  for (unsigned pass = 0; pass < 2; ++pass) {
    for (const std::uint64_t item : items) spare[starts[pass][digit(item, pass)]++] = item;
    items.swap(spare);
  }
  auto rows = long_column<std::uint32_t>(values.size());
  for (const std::uint64_t item : items) rows[starts[2][digit(item, 2)]++] = static_cast<std::uint32_t>(item);
  return rows;
}

}  // namespace lpcheck
