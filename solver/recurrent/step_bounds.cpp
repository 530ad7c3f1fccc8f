#include "solver/recurrent/step_bounds.hpp"

#include "lib/bounds/intervals.hpp"
#include "lib/search/event.hpp"

namespace lpcheck::recurrent {
namespace {

std::vector<ValueId> values_at_last_step(const Unrolled& unrolled, std::span<const Slot> slots) {
  std::vector<ValueId> values;
  for (const Slot slot : slots) values.push_back(unrolled.graph.value_of(unrolled.steps.back()[slot]));
  return values;
}

}  // namespace

StepBounds::StepBounds(const Graph& graph, std::span<const Slot> wanted, std::size_t steps)
    : unrolled_(unroll(graph, steps, InitialMemory::kInput)),
      wanted_(values_at_last_step(unrolled_, wanted)),
      bounder_(unrolled_.graph, wanted_),
      ranges_(unrolled_.graph.value_count()) {
  bound(IntervalBox(unrolled_.graph.inputs()));
  mixtures_ = Mixture::find_all(bounder_.elements(), ranges_);
}

Enclosure StepBounds::interval_of(const Element& element) const {
  const auto operand = [&](std::size_t i) { return ranges_[element.operands[i]]; };
  if (!std::ranges::all_of(element.operands, [&](ValueId value) { return ranges_[value].is_bounded(); }))
    return Enclosure::undefined();
  if (element.kind == Element::Kind::kAffine) return affine_range(element, ranges_).range;
  if (element.kind == Element::Kind::kActivation) return element.activation->image(operand(0));
  if (element.kind == Element::Kind::kProduct) return product_range(operand(0), operand(1));
  if (element.kind == Element::Kind::kQuotient) return quotient_range(operand(0), operand(1));
  return Enclosure::undefined();
}

/// A second pass of intervals carries what the mixtures add to the bounder's ranges on to later values.
void StepBounds::bound(const IntervalBox& inputs) {
  bounder_.bound(inputs);
  std::ranges::copy(inputs, ranges_.begin());
  for (const Element& element : bounder_.elements()) {
    Enclosure& range = ranges_[element.id] = bounder_.range(element.id);
    if (const Enclosure again = interval_of(element); again.is_bounded()) range = range.within(again);
    const auto mixture = mixtures_.find(element.id);
    if (mixture != mixtures_.end() && range.is_bounded()) range = mixture->second.narrowed(range, ranges_);
  }
}

std::vector<IntervalBox> StepBounds::pieces_of(const IntervalBox& states) const {
  constexpr double kMostWork = 4e6;
  constexpr std::size_t kMostPieces = 16;
  constexpr std::size_t kMostSides = 4;
  constexpr double kWorkOfAnElement = 500;
  std::vector<std::size_t> sides;
  for (std::size_t side = 0; side < states.size(); ++side) {
    if (states[side].width() > 4 * kRounding * states[side].magnitude()) sides.push_back(side);
  }
  std::vector<IntervalBox> pieces{states};
  if (unrolled_.steps.size() > 1 || sides.empty() || sides.size() > kMostSides) return pieces;
  const double work = bounder_.work() + kWorkOfAnElement * static_cast<double>(bounder_.elements().size());
  for (std::size_t turn = 0; pieces.size() < kMostPieces && 2 * work * static_cast<double>(pieces.size()) < kMostWork;
       ++turn) {
    const std::size_t side = sides[turn % sides.size()];
    for (std::size_t i = pieces.size(); i-- > 0;) {
      IntervalBox upper = pieces[i];
      upper[side].low = pieces[i][side].high = upper[side].middle();
      pieces.push_back(std::move(upper));
    }
  }
  return pieces;
}

IntervalBox StepBounds::over(const IntervalBox& states, const IntervalBox& memory) {
  IntervalBox all(wanted_.size(), {kInfinity, -kInfinity});
  std::vector<Weighted> terms;
  for (const ValueId value : wanted_) terms.push_back({value});
  std::vector<std::span<const Weighted>> sums;
  for (const Weighted& term : terms) sums.emplace_back(&term, 1);
  for (const IntervalBox& piece : pieces_of(states)) {
    IntervalBox inputs;
    for (std::size_t step = 0; step < unrolled_.steps.size(); ++step)
      inputs.insert(inputs.end(), piece.begin(), piece.end());
    inputs.insert(inputs.end(), memory.begin(), memory.end());
    bound(inputs);
    const std::vector<SumBounds> linear = SumBounds::of(bounder_, sums);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Enclosure range = ranges_[wanted_[i]];
      all[i] = all[i].hull(range.is_bounded() ? range.within(linear[i].range()) : Enclosure::whole());
    }
  }
  return all;
}

}  // namespace lpcheck::recurrent
