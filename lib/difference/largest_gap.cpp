// Branch and bound on the largest gap between two policies' actions: the branch with the highest bound is divided
// first.
#include <algorithm>

#include "lib/difference/branching.hpp"

namespace lpcheck {
namespace {

struct BoundedBranch {
  Branch branch;
  /// No gap in it is larger. It is negative if the branch holds no state.
  double limit = kInfinity;
  /// How to divide it: across a side or, if there is one, by the two cases of a jump, of which this is the lower.
  std::optional<std::size_t> side;
  std::optional<Branch::Case> jump;
  /// The states at which the gap is likeliest to come near the limit.
  StateRows promising;

  bool operator<(const BoundedBranch& other) const { return limit < other.limit; }

  [[nodiscard]] std::vector<BoundedBranch> parts() const {
    if (!jump) {
      auto [lower, upper] = halves(branch, side.value_or(0));
      return {{std::move(lower), limit, side}, {std::move(upper), limit, side}};
    }
    std::vector<BoundedBranch> both(2, {branch, limit, side});
    both[0].branch.cases.push_back(*jump);
    both[1].branch.cases.push_back({jump->instruction, jump->value + 1});
    return both;
  }

  void bound(PairBounder& bounder, const IntervalBox& whole) {
    if (!bounder.bound(branch)) {
      limit = -1;
      return;
    }
    const MergedNetworks& networks = bounder.networks();
    double largest = 0;
    AffineForm widest;
    for (std::size_t a = 0; a < networks.old_actions.size(); ++a) {
      const InstructionId before = networks.old_actions[a];
      const InstructionId after = networks.new_actions[a];
      if (before == after) continue;
      AffineForm change = difference_of(bounder.form(after), bounder.form(before));
      const Enclosure range = change.range();
      const double gap =
          range.is_bounded() ? range.within(bounder.range(after) - bounder.range(before)).magnitude() : kInfinity;
      if (gap <= largest) continue;
      largest = gap;
      widest = std::move(change);
    }
    limit = std::min(limit, largest);
    const IntervalBox& box = branch.box;
    side = side_to_halve(bounder, {&widest, 1}, box, whole);
    if (const std::optional<InstructionId> id = jump_to_split(bounder)) jump = {*id, bounder.range(*id).low};

    promising = {centre_of(box), {}};
    for (std::size_t s = 0; s < box.size(); ++s)
      promising[1].push_back(widest.coefficient(s) * widest.centre > 0 ? box[s].high : box[s].low);
  }
};

}  // namespace

GapBracket bracket_largest_gap(const PairSearch& search) {
  BestFirst<BoundedBranch> branches(search);
  // The highest limit of the branches that were set aside.
  double closed = 0;
  Enclosure gap;
  // The highest limit of a single state. Rounding alone holds it above that state's gap, so no halving gets below it.
  double floor = 0;
  bool is_at_floor = false;
  PairBounder of_states(search.networks);
  const auto is_finished = [&] {
    const double open = branches.best() == nullptr ? 0 : branches.best()->limit;
    gap = {search.witnesses.gap(), std::max(closed, open)};
    if (branches.must_stop() || search.goal.is_met(gap)) return true;
    is_at_floor = floor > gap.low && !search.goal.is_met({gap.low, floor}) &&
                  (floor == kInfinity || gap.high - floor <= floor - gap.low);
    if (is_at_floor) return true;
    // A branch that cannot be divided may keep the bracket too wide, whatever witness the others hold.
    return closed > open && !search.goal.is_met({open, closed});
  };

  for (;; branches.divide()) {
    std::vector<BoundedBranch> parts = branches.bound_next();
    StateRows candidates;
    for (BoundedBranch& part : parts) {
      StateRows own = std::exchange(part.promising, {});
      if (part.limit > search.witnesses.gap()) std::ranges::move(own, std::back_inserter(candidates));
    }
    if (search.rounds && !parts.empty()) {
      const std::vector<double> centre =
          centre_of(std::ranges::max_element(parts, {}, &BoundedBranch::limit)->branch.box);
      BoundedBranch state{{box_at(centre)}};
      state.bound(of_states, search.box.enclosure());
      floor = std::max(floor, state.limit);
      candidates.push_back(centre);
    }
    search.witnesses.consider(std::move(candidates));
    for (BoundedBranch& part : parts) {
      if (part.limit > search.witnesses.gap() && (part.jump || part.side)) {
        branches.keep_open(std::move(part));
      } else {
        closed = std::max(closed, part.limit);
      }
    }
    if (branches.branches() == 1 && !is_finished()) search.witnesses.climb(search.deadline.share(0.5));
    if (is_finished()) return {.gap = gap, .is_limited_by_rounding = is_at_floor, .branches = branches.branches()};
  }
}

}  // namespace lpcheck
