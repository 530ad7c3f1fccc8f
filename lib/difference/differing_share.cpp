// Branch and bound on the share of a box in which two policies choose differently. Near-equal policies differ only in a
// thin layer along a decision boundary, which no box would fit into. So the part of each box that lies beyond a
// bounding plane is measured.
#include <algorithm>

#include "lib/difference/branching.hpp"

namespace lpcheck {
namespace {

/// What the bounds over one box say of one policy's choice.
class ChoiceBounds {
 public:
  ChoiceBounds(const PairBounder& bounder, InstructionId action)
      : bounder_(bounder), action_(action), instruction_(bounder.networks().instructions[action]) {}

  [[nodiscard]] Enclosure range() const { return bounder_.range(action_); }
  /// Zero if the choice is not the position of a highest score.
  [[nodiscard]] std::size_t scores() const {
    return instruction_.kind == Instruction::Kind::kArgMax ? instruction_.operands.size() : 0;
  }
  [[nodiscard]] AffineForm lead(std::size_t choice, std::size_t rival) const {
    return difference_of(bounder_.form(instruction_.operand(choice)), bounder_.form(instruction_.operand(rival)));
  }

  /// Of the box, in which it makes this choice.
  [[nodiscard]] Enclosure share(std::size_t choice) const {
    const auto index = static_cast<double>(choice);
    if (index < range().low || index > range().high) return Enclosure::at(0);
    if (range().width() == 0) return Enclosure::at(1);
    if (scores() == 0) return {0, 1};
    Enclosure share = Enclosure::at(1);
    for (std::size_t rival = 0; rival < scores(); ++rival) {
      if (rival == choice) continue;
      share.low -= 1 - lead(choice, rival).share_above(0, bounder_.networks().states);
      share.high = std::min(share.high, 1 - lead(rival, choice).share_above(0, bounder_.networks().states));
    }
    return {std::max(share.low, 0.0), share.high};
  }

  /// The forms on which the choice hangs.
  void add_open_forms(std::vector<AffineForm>& forms) const {
    if (range().width() == 0 || !range().is_bounded()) return;
    forms.push_back(scores() == 0
                        ? bounder_.form(action_)
                        : lead(static_cast<std::size_t>(range().low), static_cast<std::size_t>(range().high)));
  }

 private:
  const PairBounder& bounder_;
  InstructionId action_;
  const Instruction& instruction_;
};

/// At most the share in which both make this choice: the old one leads by more than the new one can have lost.
double share_chosen_by_both(const ChoiceBounds& before, const ChoiceBounds& after, std::size_t choice,
                            std::size_t sides) {
  if (before.scores() == 0 || before.scores() != after.scores()) return 0;
  double share = 1;
  for (std::size_t rival = 0; rival < before.scores(); ++rival) {
    if (rival == choice) continue;
    const AffineForm lead = before.lead(choice, rival);
    const Enclosure lost = difference_of(lead, after.lead(choice, rival)).range();
    share -= lost.is_bounded() ? 1 - lead.share_above(std::max(lost.high, 0.0), sides) : 1;
  }
  return share;
}

/// Of one box.
Enclosure differing_share(const ChoiceBounds& before, const ChoiceBounds& after, std::size_t sides) {
  // It covers the rounding in the few sums of shares below.
  constexpr double kSlack = 1e-12;
  if (!before.range().is_bounded() || !after.range().is_bounded()) return {0, 1};
  if (before.range().high < after.range().low || after.range().high < before.range().low) return Enclosure::at(1);
  if (before.range().hull(after.range()).width() == 0) return Enclosure::at(0);
  double same = 0;
  double different = 0;
  for (std::size_t choice = 0; choice < std::max(before.scores(), after.scores()); ++choice) {
    const Enclosure old_share = before.share(choice);
    if (old_share.high == 0) continue;
    const Enclosure new_share = after.share(choice);
    same += std::max({0.0, old_share.low + new_share.low - 1, share_chosen_by_both(before, after, choice, sides)});
    different += std::max(0.0, old_share.low - new_share.high);
  }
  return Enclosure{different - kSlack, 1 - same + kSlack}.within({0, 1});
}

struct MeasuredBox {
  Branch branch;
  /// As a share of the whole box.
  double volume = 1;
  /// Of its own volume.
  Enclosure differing{0, 1};
  std::optional<std::size_t> side;

  [[nodiscard]] double undecided_volume() const { return volume * differing.width(); }
  bool operator<(const MeasuredBox& other) const { return undecided_volume() < other.undecided_volume(); }

  void bound(PairBounder& bounder, const IntervalBox& whole) {
    bounder.bound(branch);
    const ChoiceBounds before(bounder, bounder.networks().old_actions.front());
    const ChoiceBounds after(bounder, bounder.networks().new_actions.front());
    differing = differing_share(before, after, whole.size());
    std::vector<AffineForm> forms;
    before.add_open_forms(forms);
    after.add_open_forms(forms);
    if (differing.width() > 0) side = side_to_halve(bounder, forms, branch.box, whole);
  }

  [[nodiscard]] std::vector<MeasuredBox> parts() const {
    const std::size_t halved = side.value_or(0);
    std::vector<MeasuredBox> both;
    for (Branch& half : halves(branch, halved)) {
      const double share = half.box[halved].width() / branch.box[halved].width();
      both.push_back({std::move(half), volume * share});
    }
    return both;
  }
};

/// A sum to which boxes are added and from which they are taken again, with room for its rounding.
class ShareTotal {
 public:
  void add(const MeasuredBox& box, int sign) {
    low_ += sign * box.volume * box.differing.low;
    high_ += sign * box.volume * box.differing.high;
    boxes_that_may_differ_ += box.differing.high > 0 ? sign : 0;
    ++terms_;
  }

  /// The boxes cover the narrowest doubles around the exact box, which is smaller by at most this factor.
  [[nodiscard]] Enclosure share(double inflation) const {
    if (boxes_that_may_differ_ == 0) return Enclosure::at(0);
    // A volume is a product of at most a few thousand rounded ratios.
    const double error = kRounding * (terms_ + 1e4);
    return Enclosure{1 - (1 - low_ + error) * inflation, (high_ + error) * inflation}.within({0, 1});
  }

 private:
  double low_ = 0;
  double high_ = 0;
  double terms_ = 0;
  std::int64_t boxes_that_may_differ_ = 0;
};

}  // namespace

GapBracket bracket_differing_share(const PairSearch& search) {
  const double inflation = search.box.inflation();
  ShareTotal total;
  Enclosure share{0, 1};
  for (BestFirst<MeasuredBox> boxes(search);; boxes.divide([&](const MeasuredBox& parent) { total.add(parent, -1); })) {
    StateRows middles;
    for (MeasuredBox& part : boxes.bound_next()) {
      total.add(part, 1);
      if (part.differing.high > 0 && !search.witnesses.best()) middles.push_back(centre_of(part.branch.box));
      if (part.side) boxes.keep_open(std::move(part));
    }
    search.witnesses.consider(std::move(middles));
    // Boxes that the deadline left unmeasured must not widen it again.
    share = share.within(total.share(inflation));
    if (boxes.must_stop() || search.goal.is_met(share)) return {.gap = share, .branches = boxes.branches()};
  }
}

}  // namespace lpcheck
