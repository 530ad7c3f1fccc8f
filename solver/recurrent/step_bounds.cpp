#include "solver/recurrent/step_bounds.hpp"

#include "lib/bounds/interval_box.hpp"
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
      ranges_(unrolled_.graph.value_count()),
      drifts_(ranges_.size()) {
  bound(IntervalBox(unrolled_.graph.inputs()));
  found_ = Mixture::find_all(bounder_.elements(), ranges_);
}

RoundedRange StepBounds::interval_of(const Element& element) const {
  const auto operand = [&](std::size_t i) { return ranges_[element.operands[i]]; };
  const auto rounded = [&](Enclosure exact) { return rounded_range(element.rounding, exact, operand(0)); };
  if (!std::ranges::all_of(element.operands, [&](ValueId value) { return ranges_[value].is_bounded(); }))
    return {Enclosure::undefined()};
  if (element.kind == Element::Kind::kAffine) {
    const AffineRange sum = affine_range(element, ranges_);
    return {sum.range, sum.error};
  }
  if (element.kind == Element::Kind::kActivation) return rounded(element.activation->image(operand(0)));
  if (element.kind == Element::Kind::kProduct) return rounded(product_range(operand(0), operand(1)));
  if (element.kind == Element::Kind::kQuotient) return rounded(quotient_range(operand(0), operand(1)));
  return {Enclosure::undefined()};
}

/// Of a sum or a product that was multiplied out.
double StepBounds::drift_of(const Element& element, double own_error) const {
  constexpr double kSlack = 1 + 1e-9;
  double drift = own_error;
  for (std::size_t i = 0; i < element.operands.size(); ++i) {
    if (drifts_[element.operands[i]] == 0) continue;
    const ValueId other = element.operands[element.operands.size() - 1 - i];
    const bool is_sum = element.kind == Element::Kind::kAffine;
    drift += drifts_[element.operands[i]] *
             (is_sum ? std::abs(element.weights[i]) : ranges_[other].magnitude() + drifts_[other]);
  }
  return std::isnan(drift) ? kInfinity : drift * kSlack;
}

/// A second pass of intervals carries what the mixtures add to the bounder's ranges on to later values.
void StepBounds::bound(const IntervalBox& inputs) {
  bounder_.bound(inputs);
  std::ranges::copy(inputs, ranges_.begin());
  for (const Element& element : bounder_.elements()) {
    Enclosure& range = ranges_[element.id] = bounder_.range(element.id);
    const RoundedRange again = interval_of(element);
    if (again.range.is_bounded()) range = range.within(again.range);
    const double error = again.range.is_bounded() ? again.error : bounder_.rounding_error(element.id);
    if (found_.expanded.contains(element.id)) drifts_[element.id] = drift_of(element, error);
    const auto mixture = found_.mixtures.find(element.id);
    if (mixture == found_.mixtures.end() || !range.is_bounded()) continue;
    const Mixture::Drift drift = element.kind == Element::Kind::kQuotient
                                     ? Mixture::Drift{drifts_[element.operands[0]], drifts_[element.operands[1]], error}
                                     : Mixture::Drift{drifts_[element.id]};
    range = mixture->second.narrowed(range, ranges_, drift);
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
      auto [lower, upper] = halves_of(std::move(pieces[i]), side);
      pieces[i] = std::move(lower);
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
