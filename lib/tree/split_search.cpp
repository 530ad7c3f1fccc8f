// Exact CART without sorting at each node.
//
// A histogram of a feature gives, for each bin, an upper bound on the score of any split inside it. Coarse histograms,
// which cost little, rule most features out. The others get fine ones, from the highest bound down, whose bins are then
// opened in the same order and searched row by row, until no bound reaches the best split found. The result is the one
// that an exhaustive search gives.
#include "lib/tree/split_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace lpcheck::cart {
namespace {

__extension__ using WideSum = __int128;

/// More than sums in fixed point lose when they are handled as doubles.
constexpr double kRoundingAllowance = 8192;

bool beats(const Split& split, const Split& other) {
  if (std::abs(split.score - other.score) > kTie * split.score) return split.score > other.score;
  return std::pair(split.feature, split.threshold) < std::pair(other.feature, other.threshold);
}

}  // namespace

SplitSearch::SplitSearch(const Features& features, std::span<const double> responses, FixedPoint fixed,
                         std::size_t least)
    : features_(features),
      responses_(responses),
      fixed_(fixed),
      least_(static_cast<std::int64_t>(least)),
      packing_(fixed, responses.size()),
      visits_(responses.size()) {}

/// The score of a split is D² / (left rows × right rows), where D is the left side's total deviation from the node's
/// mean. Inside a bin, each row moves D by no more than the node's extreme responses would. The totals may be short of
/// the truth by `slack` in all.
std::vector<SplitSearch::Candidate> SplitSearch::candidates(const NodeRows& node, std::span<const Sum> sums,
                                                            double slack, double least_score) const {
  const auto all = static_cast<double>(node.sum.rows);
  const double mean = static_cast<double>(node.sum.total) / all;
  const double rise = static_cast<double>(node.highest) - mean;
  const double fall = mean - static_cast<double>(node.lowest);
  const double share_up = rise / static_cast<double>(node.highest - node.lowest);
  const auto deviation = [&](const Sum& sum) {
    return static_cast<double>(sum.total) - mean * static_cast<double>(sum.rows);
  };
  const auto spread = [&](std::int64_t left) { return static_cast<double>(left) * (all - static_cast<double>(left)); };

  std::vector<Candidate> found;
  Sum after;
  for (std::size_t bin = 0; bin < sums.size(); ++bin) {
    const Sum before = after;
    after.add(sums[bin]);
    const std::int64_t fewest = std::max(before.rows, least_);
    const std::int64_t most = std::min(after.rows - 1, node.sum.rows - least_);
    if (fewest > most) continue;
    const double swing = static_cast<double>(after.rows - before.rows) * share_up * fall;
    const double top = share_up * deviation(after) + (1 - share_up) * deviation(before) + swing;
    const double bottom = share_up * deviation(before) + (1 - share_up) * deviation(after) - swing;
    const double reach = (std::max(top, -bottom) + slack) * (1 + 1e-9) + kRoundingAllowance;
    const double bound = reach * reach / std::min(spread(fewest), spread(most));
    if (bound >= least_score) found.push_back({bound, bin, before});
  }
  return found;
}

/// Negative if the feature allows no split.
double SplitSearch::coarse_bound(const NodeRows& node, const CoarseHistogram& coarse, std::size_t feature) const {
  std::array<Sum, kCoarseBins> sums;
  std::ranges::transform(std::span(coarse).subspan(feature * kCoarseBins, kCoarseBins), sums.begin(),
                         [&](std::uint64_t packed) { return packing_.unpack(packed); });
  double bound = -1;
  for (const Candidate& candidate : candidates(node, sums, packing_.slack(node.sum.rows), 0))
    bound = std::max(bound, candidate.upper_bound);
  return bound;
}

void SplitSearch::search_bin(const NodeRows& node, std::size_t feature, std::span<const Sum> sums,
                             const Candidate& candidate, Split& best) const {
  const Features::Column& column = features_.columns()[feature];
  const std::size_t begin = candidate.bin * features_.bin_width();
  const std::size_t end = std::min(begin + features_.bin_width(), features_.rows());
  float previous = 0;
  if (candidate.before.rows > 0) {
    std::size_t bin = candidate.bin;
    while (sums[bin - 1].rows == 0) --bin;
    std::size_t rank = bin * features_.bin_width() - 1;
    while (!is_member(column.order[rank])) --rank;
    previous = column.values[column.order[rank]];
  }
  // The rows are far apart in memory. Fetched in loops without a branch, many are under way at once.
  std::vector<std::uint32_t> rows(end - begin);
  std::size_t count = 0;
  for (std::size_t rank = begin; rank < end; ++rank) count += is_member(rows[count] = column.order[rank]) ? 1 : 0;
  std::vector<std::pair<float, double>> fetched(count);
  for (std::size_t i = 0; i < count; ++i) fetched[i] = {column.values[rows[i]], responses_[rows[i]]};

  const auto all = static_cast<double>(node.sum.rows);
  const double mean = static_cast<double>(node.sum.total) / all;
  Sum left = candidate.before;
  for (const auto& [value, response] : fetched) {
    const std::int64_t right_rows = node.sum.rows - left.rows;
    const double spread = static_cast<double>(left.rows) * static_cast<double>(right_rows);
    const double reach =
        std::abs(static_cast<double>(left.total) - mean * static_cast<double>(left.rows)) * (1 + 1e-9) +
        kRoundingAllowance;
    if (reach * reach >= best.score * spread && left.rows >= least_ && right_rows >= least_ &&
        separable(previous, value)) {
      const WideSum scaled = WideSum{left.total} * node.sum.rows - WideSum{node.sum.total} * left.rows;
      const double deviation = static_cast<double>(scaled) / all;
      const Split here{deviation * deviation / spread, feature, midway(previous, value)};
      if (beats(here, best)) best = here;
    }
    left.total += fixed_(response);
    ++left.rows;
    previous = value;
  }
}

void SplitSearch::search_feature(const NodeRows& node, std::size_t feature, Split& best) const {
  std::vector<Sum> sums(features_.bins());
  const std::uint16_t* bins = features_.columns()[feature].bin.data();
  const FixedPoint fixed = fixed_;
  const double* response = node.responses.data();
#pragma GCC unroll 4
  for (const std::uint32_t row : node.rows) sums[bins[row]].add({fixed(*response++), 1});
  std::vector<Candidate> heap = candidates(node, sums, 0, best.score);
  std::ranges::make_heap(heap, {}, &Candidate::upper_bound);
  while (!heap.empty() && heap.front().upper_bound >= best.score) {
    search_bin(node, feature, sums, heap.front(), best);
    std::ranges::pop_heap(heap, {}, &Candidate::upper_bound);
    heap.pop_back();
  }
}

std::optional<Split> SplitSearch::best_split(const NodeRows& node, const CoarseHistogram& coarse) {
  std::vector<std::pair<double, std::size_t>> bounds;
  for (std::size_t f = 0; f < features_.columns().size(); ++f) bounds.emplace_back(coarse_bound(node, coarse, f), f);
  std::ranges::sort(bounds, std::greater());

  if (++visit_ == 0) {
    std::ranges::fill(visits_, 0);
    visit_ = 1;
  }
  std::ranges::for_each(node.rows,
                        [visits = visits_.data(), visit = visit_](std::uint32_t row) { visits[row] = visit; });
  Split best;
  for (const auto& [bound, feature] : bounds) {
    if (bound >= std::max(best.score, 0.0)) search_feature(node, feature, best);
  }
  return best.score < 0 ? std::nullopt : std::optional(best);
}

}  // namespace lpcheck::cart
