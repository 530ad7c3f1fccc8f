// Exact CART without sorting at each node.
//
// A histogram of each feature gives, for each bin, an upper bound on the score of any split inside it. Bins are then
// opened from the highest bound down, and searched row by row, until no bound reaches the best split found.
// Usually that opens a few percent of one feature, and the result is the one that an exhaustive search gives.
//
// Responses are summed in fixed point. The sums are then exact, so a child's histogram is its parent's less its
// sibling's, and two features that cut off the same rows tie exactly.
#include "lib/tree/regression.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>

#include "lib/support/memory.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

__extension__ using WideSum = __int128;
using Rows = std::span<std::uint32_t>;

struct alignas(16) Sum {
  std::int64_t total = 0;
  std::int64_t rows = 0;

  void add(const Sum& other) {
    // One vector addition; compilers do not find it for the two fields.
    using Pair = std::int64_t __attribute__((vector_size(16)));
    *this = std::bit_cast<Sum>(std::bit_cast<Pair>(*this) + std::bit_cast<Pair>(other));
  }
};
/// Indexed by feature, then by bin.
using Histogram = std::vector<Sum>;

struct Split {
  double score = -1;
  std::size_t feature = 0;
  double threshold = 0;

  [[nodiscard]] bool beats(const Split& other) const {
    if (std::abs(score - other.score) > cart::kTie * score) return score > other.score;
    return std::pair(feature, threshold) < std::pair(other.feature, other.threshold);
  }
};

struct Node {
  std::uint32_t id = 0;
  Rows rows;
  Sum sum;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

class Grower {
 public:
  Grower(const Features& features, std::span<const double> responses, const TreeOptions& options)
      : features_(features),
        responses_(responses),
        options_(options),
        least_(static_cast<std::int64_t>(options.least_leaf_rows(responses.size()))),
        rows_(long_column<std::uint32_t>(responses.size())),
        node_of_(long_column<std::uint32_t>(responses.size())),
        fixed_(long_column<std::int64_t>(responses.size())),
        spare_(long_column<std::uint32_t>(responses.size())) {
    std::iota(rows_.begin(), rows_.end(), 0);
    const auto [low, high] = std::ranges::minmax(responses);
    if (low == high) return;
    const int spare_bits = 61 - static_cast<int>(std::bit_width(responses.size()));
    const double scale = std::ldexp(1.0, std::min(spare_bits - std::ilogb(high - low), 1000));
    std::ranges::transform(responses, fixed_.begin(),
                           [&, base = low](double value) { return static_cast<std::int64_t>((value - base) * scale); });
  }

  Tree grow() {
    Tree root;
    const Node node = describe(rows_, root);
    if (cart::may_split(root, 0, rows_.size(), options_)) split(node, root, histogram(node.rows), 0);
    return root;
  }

 private:
  struct Candidate {
    double upper_bound;
    std::size_t feature;
    std::size_t bin;
    Sum before;
  };

  Node describe(Rows rows, Tree& tree) {
    Node node{++nodes_, rows, {0, static_cast<std::int64_t>(rows.size())}, fixed_[rows[0]], fixed_[rows[0]]};
    double total = 0;
    for (const std::uint32_t row : rows) {
      node_of_[row] = node.id;
      node.sum.total += fixed_[row];
      node.lowest = std::min(node.lowest, fixed_[row]);
      node.highest = std::max(node.highest, fixed_[row]);
      total += responses_[row];
    }
    tree.rows = rows.size();
    tree.value = total / static_cast<double>(rows.size());
    if (node.lowest == node.highest) return node;
    double squares = 0;
    for (const std::uint32_t row : rows) squares += (responses_[row] - tree.value) * (responses_[row] - tree.value);
    tree.risk = squares / static_cast<double>(rows_.size());
    return node;
  }

  [[nodiscard]] Histogram histogram(Rows rows) const {
    // Blocks keep the rows and their responses in cache while every feature takes its turn.
    constexpr std::size_t kBlockRows = 8192;
    const std::size_t bins = features_.bins();
    Histogram sums(features_.columns().size() * bins);
    std::vector<Sum> addends(std::min(kBlockRows, rows.size()));
    for (std::size_t start = 0; start < rows.size(); start += kBlockRows) {
      const Rows block = rows.subspan(start, std::min(kBlockRows, rows.size() - start));
      for (std::size_t i = 0; i < block.size(); ++i) addends[i] = {fixed_[block[i]], 1};
      for (std::size_t f = 0; f < features_.columns().size(); ++f) {
        Sum* of_bin = &sums[f * bins];
        const std::uint16_t* bin = features_.columns()[f].bin.data();
#pragma GCC unroll 4
        for (std::size_t i = 0; i < block.size(); ++i) of_bin[bin[block[i]]].add(addends[i]);
      }
    }
    return sums;
  }

  /// The score of a split is D² / (left rows × right rows), where D is the left side's total deviation from the
  /// node's mean. Inside a bin, each row moves D by no more than the node's extreme responses would.
  [[nodiscard]] std::vector<Candidate> candidates(const Node& node, const Histogram& sums) const {
    constexpr double kRoundingAllowance = 8192;
    const auto all = static_cast<double>(node.sum.rows);
    const double mean = static_cast<double>(node.sum.total) / all;
    const double rise = static_cast<double>(node.highest) - mean;
    const double fall = mean - static_cast<double>(node.lowest);
    const double share_up = rise / static_cast<double>(node.highest - node.lowest);
    const auto deviation = [&](const Sum& sum) {
      return static_cast<double>(sum.total) - mean * static_cast<double>(sum.rows);
    };
    const auto spread = [&](std::int64_t left) {
      return static_cast<double>(left) * (all - static_cast<double>(left));
    };

    std::vector<Candidate> found;
    for (std::size_t f = 0; f < features_.columns().size(); ++f) {
      Sum after;
      for (std::size_t bin = 0; bin < features_.bins(); ++bin) {
        const Sum before = after;
        after.add(sums[f * features_.bins() + bin]);
        const std::int64_t fewest = std::max(before.rows, least_);
        const std::int64_t most = std::min(after.rows - 1, node.sum.rows - least_);
        if (fewest > most) continue;
        const double swing = static_cast<double>(after.rows - before.rows) * share_up * fall;
        const double top = share_up * deviation(after) + (1 - share_up) * deviation(before) + swing;
        const double bottom = share_up * deviation(before) + (1 - share_up) * deviation(after) - swing;
        const double reach = std::max(top, -bottom) * (1 + 1e-9) + kRoundingAllowance;
        found.push_back({reach * reach / std::min(spread(fewest), spread(most)), f, bin, before});
      }
    }
    return found;
  }

  /// The largest feature value among the node's rows in the bins below the candidate's bin.
  [[nodiscard]] float value_before(const Node& node, const Histogram& sums, const Candidate& candidate) const {
    const Features::Column& column = features_.columns()[candidate.feature];
    std::size_t bin = candidate.bin;
    while (sums[candidate.feature * features_.bins() + bin - 1].rows == 0) --bin;
    std::size_t rank = bin * features_.bin_width() - 1;
    while (node_of_[column.order[rank]] != node.id) --rank;
    return column.values[column.order[rank]];
  }

  void search(const Node& node, const Histogram& sums, const Candidate& candidate, Split& best) const {
    const Features::Column& column = features_.columns()[candidate.feature];
    const std::size_t begin = candidate.bin * features_.bin_width();
    const std::size_t end = std::min(begin + features_.bin_width(), rows_.size());
    Sum left = candidate.before;
    float previous = left.rows > 0 ? value_before(node, sums, candidate) : 0;
    for (std::size_t rank = begin; rank < end; ++rank) {
      const std::uint32_t row = column.order[rank];
      if (node_of_[row] != node.id) continue;
      const float value = column.values[row];
      const std::int64_t right_rows = node.sum.rows - left.rows;
      if (left.rows >= least_ && right_rows >= least_ && cart::separable(previous, value)) {
        const WideSum scaled = WideSum{left.total} * node.sum.rows - WideSum{node.sum.total} * left.rows;
        const double deviation = static_cast<double>(scaled) / static_cast<double>(node.sum.rows);
        const Split here{deviation * deviation / (static_cast<double>(left.rows) * static_cast<double>(right_rows)),
                         candidate.feature, cart::midway(previous, value)};
        if (here.beats(best)) best = here;
      }
      left.add({fixed_[row], 1});
      previous = value;
    }
  }

  [[nodiscard]] std::optional<Split> best_split(const Node& node, const Histogram& sums) const {
    std::vector<Candidate> heap = candidates(node, sums);
    std::ranges::make_heap(heap, {}, &Candidate::upper_bound);
    Split best;
    while (!heap.empty() && heap.front().upper_bound >= best.score) {
      search(node, sums, heap.front(), best);
      std::ranges::pop_heap(heap, {}, &Candidate::upper_bound);
      heap.pop_back();
    }
    return best.score < 0 ? std::nullopt : std::optional(best);
  }

  /// Moves the left rows to the front, both sides staying in order, and counts them.
  std::size_t partition(Rows rows, const Split& cut) {
    const std::vector<float>& values = features_.columns()[cut.feature].values;
    std::size_t left = 0;
    std::size_t right = 0;
    for (const std::uint32_t row : rows) {
      const bool goes_left = values[row] <= cut.threshold;
      rows[left] = spare_[right] = row;
      left += goes_left ? 1 : 0;
      right += goes_left ? 0 : 1;
    }
    std::copy_n(spare_.begin(), right, rows.subspan(left).begin());
    return left;
  }

  void split(const Node& node, Tree& tree, Histogram sums, std::size_t depth) {
    const std::optional<Split> cut = best_split(node, sums);
    if (!cut) return;
    tree.feature = cut->feature;
    tree.threshold = cut->threshold;
    tree.children.resize(2);
    const std::size_t left_rows = partition(node.rows, *cut);
    const std::array children{describe(node.rows.first(left_rows), tree.children[0]),
                              describe(node.rows.subspan(left_rows), tree.children[1])};
    const auto grows = [&](std::size_t side) {
      return cart::may_split(tree.children[side], depth + 1, rows_.size(), options_);
    };
    if (!grows(0) && !grows(1)) return;

    const std::size_t smaller = children[0].rows.size() <= children[1].rows.size() ? 0 : 1;
    Histogram of_smaller = histogram(children[smaller].rows);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i].add({-of_smaller[i].total, -of_smaller[i].rows});
    if (grows(smaller)) split(children[smaller], tree.children[smaller], std::move(of_smaller), depth + 1);
    if (grows(1 - smaller)) split(children[1 - smaller], tree.children[1 - smaller], std::move(sums), depth + 1);
  }

  const Features& features_;
  std::span<const double> responses_;
  TreeOptions options_;
  std::int64_t least_;
  std::vector<std::uint32_t> rows_;  ///< each node's rows are one stretch of this
  std::vector<std::uint32_t> node_of_;
  std::vector<std::int64_t> fixed_;
  std::vector<std::uint32_t> spare_;
  std::uint32_t nodes_ = 0;
};

/// A tree as an array, in which a leaf leads to itself, so that every row takes the same number of steps.
struct FlatNode {
  const float* values;
  double threshold;
  std::array<std::uint32_t, 2> next;
  std::uint32_t leaf;
};

std::size_t flatten(const Tree& tree, const Features& features, std::vector<FlatNode>& nodes, std::uint32_t& leaves) {
  const auto self = static_cast<std::uint32_t>(nodes.size());
  nodes.push_back({features.columns()[tree.feature].values.data(), tree.threshold, {self, self}, leaves});
  if (tree.is_leaf()) ++leaves;
  std::size_t depth = 0;
  for (std::size_t side = 0; side < tree.children.size(); ++side) {
    nodes[self].next.at(side) = static_cast<std::uint32_t>(nodes.size());
    depth = std::max(depth, 1 + flatten(tree.children[side], features, nodes, leaves));
  }
  return depth;
}

}  // namespace

Features::Features(std::vector<std::vector<float>> columns) : columns_(columns.size()) {
  constexpr std::size_t kMostBins = 1024;
  const std::size_t row_count = columns.front().size();
  const std::size_t wanted = std::clamp<std::size_t>(row_count / 128, 8, kMostBins);
  bin_width_ = (row_count + wanted - 1) / wanted;
  parallel_for(columns.size(), [&](std::size_t f) {
    Column& column = columns_[f];
    column.values = std::move(columns[f]);
    column.order = cart::sorted_rows(column.values);
    column.bin.resize(row_count);
    for (std::size_t rank = 0, bin = 0; rank < row_count; ++bin) {
      for (const std::size_t end = std::min(rank + bin_width_, row_count); rank < end; ++rank) {
        column.bin[column.order[rank]] = static_cast<std::uint16_t>(bin);
      }
    }
  });
}

std::vector<std::uint32_t> Features::leaves(const Tree& tree) const {
  std::vector<FlatNode> nodes;
  std::uint32_t leaf_count = 0;
  const std::size_t depth = flatten(tree, *this, nodes, leaf_count);
  auto at = long_column<std::uint32_t>(rows());
  for (std::size_t level = 0; level < depth; ++level) {
    for (std::size_t row = 0; row < at.size(); ++row) {
      const FlatNode& node = nodes[at[row]];
      at[row] = node.next[node.values[row] <= node.threshold ? 0 : 1];
    }
  }
  for (std::uint32_t& node : at) node = nodes[node].leaf;
  return at;
}

Tree fit_regression(const Features& features, std::span<const double> responses, const TreeOptions& options) {
  Tree tree = Grower(features, responses, options).grow();
  prune(tree, options.alpha);
  return tree;
}

}  // namespace lpcheck
