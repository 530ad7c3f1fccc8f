// Branch and bound on the largest gap between two policies' actions: the branch with the highest bound is divided
// first.
#include <algorithm>
#include <queue>

#include "lib/difference/branching.hpp"
#include "lib/difference/searches.hpp"

namespace lpcheck {
namespace {

struct BoundedBranch {
  Branch branch;
  /// No gap in it is larger. It is negative if the branch holds no state.
  double bound = kInfinity;
  /// How to divide it: by the two cases of a jump, of which this is the lower, or else across a side.
  std::optional<Branch::Case> jump;
  std::optional<std::size_t> side;

  bool operator<(const BoundedBranch& other) const { return bound < other.bound; }

  [[nodiscard]] std::vector<BoundedBranch> parts() const {
    if (!jump) {
      auto [lower, upper] = halves(branch, side.value_or(0));
      return {{std::move(lower), bound, {}, side}, {std::move(upper), bound, {}, side}};
    }
    std::vector<BoundedBranch> both(2, {branch, bound, {}, side});
    both[0].branch.cases.push_back(*jump);
    both[1].branch.cases.push_back({jump->instruction, jump->value + 1});
    return both;
  }
};

/// Tightens the bound, and gives the states at which the gap is likeliest to come near it.
StateRows bound_gap(BoundedBranch& open, PairBounder& bounder, const IntervalBox& whole) {
  if (!bounder.bound(open.branch)) {
    open.bound = -1;
    return {};
  }
  const MergedNetworks& networks = bounder.networks();
  double bound = 0;
  AffineForm widest;
  for (std::size_t a = 0; a < networks.old_actions.size(); ++a) {
    const InstructionId before = networks.old_actions[a];
    const InstructionId after = networks.new_actions[a];
    if (before == after) continue;
    AffineForm change = difference_of(bounder.form(after), bounder.form(before));
    const Enclosure range = change.range();
    const double gap =
        range.is_bounded() ? range.within(bounder.range(after) - bounder.range(before)).magnitude() : kInfinity;
    if (gap <= bound) continue;
    bound = gap;
    widest = std::move(change);
  }
  open.bound = std::min(open.bound, bound);
  const IntervalBox& box = open.branch.box;
  open.side = side_to_halve(bounder, {&widest, 1}, box, whole);
  open.jump.reset();
  if (const std::optional<InstructionId> jump = jump_to_split(bounder)) open.jump = {*jump, bounder.range(*jump).low};

  StateRows middle_and_corner(2);
  for (std::size_t s = 0; s < box.size(); ++s) {
    middle_and_corner[0].push_back(box[s].middle());
    middle_and_corner[1].push_back(widest.coefficient(s) * widest.centre > 0 ? box[s].high : box[s].low);
  }
  return middle_and_corner;
}

}  // namespace

GapBracket bracket_largest_gap(const PairSearch& search) {
  const IntervalBox& whole = search.box.enclosure();
  PairBounders bounders(search.networks);
  std::priority_queue<BoundedBranch> open;
  // The highest bound of the branches that were set aside.
  double closed = 0;
  GapBracket bracket;
  const auto is_finished = [&] {
    bracket.gap = {search.witnesses.gap(), std::max(closed, open.empty() ? 0 : open.top().bound)};
    if (open.empty() || search.goal.is_met(bracket.gap)) return true;
    // A branch that cannot be divided may keep the bracket too wide, whatever witness the others hold.
    const bool is_hopeless = closed > open.top().bound && !search.goal.is_met({open.top().bound, closed});
    return is_hopeless || search.deadline.passed() || open.size() * (whole.size() + 4) > kMostOpenSides;
  };

  for (std::vector<BoundedBranch> parts{{{whole}}};;) {
    const bool is_first = bracket.branches == 0;
    std::vector<StateRows> promising(parts.size());
    bounders.for_each(parts.size(), [&](std::size_t i, PairBounder& bounder) {
      if (is_first || !search.deadline.passed()) promising[i] = bound_gap(parts[i], bounder, whole);
    });
    bracket.branches += parts.size();
    StateRows candidates;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].bound > search.witnesses.gap()) std::ranges::move(promising[i], std::back_inserter(candidates));
    }
    search.witnesses.consider(std::move(candidates));
    for (BoundedBranch& part : parts) {
      if (part.bound > search.witnesses.gap() && (part.jump || part.side)) {
        open.push(std::move(part));
      } else {
        closed = std::max(closed, part.bound);
      }
    }
    if (is_first && !is_finished()) search.witnesses.climb(search.deadline.share(0.5));
    if (is_finished()) return bracket;

    for (parts.clear(); !open.empty() && parts.size() < 2 * kBranchesAtOnce; open.pop())
      std::ranges::move(open.top().parts(), std::back_inserter(parts));
  }
}

}  // namespace lpcheck
