// Bounding two networks apart loses each one's relaxation error, however alike they are. So a neuron f(x') of the new
// policy is written in terms of its counterpart f(x) in the old: f(x') = f(x) + s (x' - x), where s is the slope of a
// chord. What is lost then shrinks with x' - x, and the old neuron's own error cancels in the difference. The idea is
// that of ReluDiff (Paulsen, Wang and Wang, ICSE 2020), and with zonotopes of VeryDiff (Teuber, Kern, Janzen and
// Beckert, TACAS 2025).
#include "lib/difference/pair_bounder.hpp"

#include <algorithm>

#include "lib/bounds/intervals.hpp"
#include "lib/bounds/relaxation.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {
namespace {

/// For all forms together: 128 MiB. Later errors get no symbol, which is sound and less tight.
constexpr std::size_t kMostCoefficients = 1U << 24U;
/// An error this far below the value is only rounding, and not worth a symbol.
constexpr double kNegligibleError = 1e-12;

}  // namespace

PairBounder::PairBounder(const MergedNetworks& networks)
    : networks_(networks),
      most_symbols_(kMostCoefficients / std::max<std::size_t>(networks.instructions.size(), 1)),
      forms_(networks.instructions.size()),
      ranges_(networks.instructions.size()),
      errors_(networks.instructions.size()) {}

bool PairBounder::bound(const Branch& branch) {
  using enum Instruction::Kind;
  sources_.clear();
  for (InstructionId id = 0; id < forms_.size(); ++id) {
    const Instruction& instruction = networks_.instructions[id];
    switch (instruction.kind) {
      case kState: bound_state(id, branch.box[id]); break;
      case kSum: bound_sum(id); break;
      case kRound:
      case kActivation: bound_activation(id); break;
      case kProduct: bound_product(id); break;
      case kSelect: bound_selection(id); break;
      case kArgMax: set_flat(id, position_of_greatest(instruction)); break;
      case kIsPositive: {
        const Enclosure x = ranges_[instruction.operand(0)];
        set_flat(id,
                 x.is_bounded() ? Enclosure{x.low > 0 ? 1.0 : 0.0, x.high > 0 ? 1.0 : 0.0} : Enclosure::undefined());
        break;
      }
    }
    if (!instruction.jumps()) continue;
    const auto assumed = std::ranges::find(branch.cases, id, &Branch::Case::instruction);
    if (assumed == branch.cases.end()) continue;
    if (assumed->value < ranges_[id].low || assumed->value > ranges_[id].high) return false;
    set_flat(id, Enclosure::at(assumed->value));
  }
  // Only assumptions that cannot hold together leave a range with its ends the wrong way round.
  return std::ranges::none_of(ranges_, [](Enclosure range) { return range.low > range.high; });
}

/// The symbol is exactly uniform over the side. What the rounded middle and radius are off by goes into the error.
void PairBounder::bound_state(InstructionId id, Enclosure side) {
  AffineForm& form = forms_[id];
  form.assign(side);
  if (side.width() > 0) form.name_error(id);
  form.settle(1);
  ranges_[id] = side;
}

void PairBounder::bound_sum(InstructionId id) {
  const Instruction& sum = networks_.instructions[id];
  AffineForm& form = forms_[id];
  Enclosure range = Enclosure::at(sum.constant);
  double magnitude = std::abs(sum.constant);
  form.assign(range);
  for (const auto [value, weight] : sum.operands) {
    form.add(forms_[value], weight);
    const double first = weight * ranges_[value].low;
    const double second = weight * ranges_[value].high;
    range = {range.low + std::min(first, second), range.high + std::max(first, second)};
    magnitude += std::max(std::abs(first), std::abs(second));
  }
  const double error = sum.rounding.error(magnitude);
  if (error > 0) form.add({-error, error});
  form.settle(sum.operands.size() + 2);
  if (!sum.operands.empty())
    range = range.widened(error + magnitude * kRounding * static_cast<double>(sum.operands.size() + 4));
  if (sum.rounding.format().overflows_at(magnitude + error)) range = Enclosure::undefined();
  const Enclosure of_form = form.range();
  ranges_[id] = range.is_bounded() && of_form.is_bounded() ? range.within(of_form) : Enclosure::undefined();
  if (!ranges_[id].is_bounded()) form.assign(Enclosure::undefined());
  // Both policies read it, so its error should cancel.
  if (sum.is_cast()) finish(id, ranges_[id]);
}

Enclosure PairBounder::rounded(InstructionId id, Enclosure exact) {
  const Instruction& instruction = networks_.instructions[id];
  const RoundedRange result = rounded_range(instruction.rounding, exact, ranges_[instruction.operand(0)]);
  errors_[id] = result.error;
  return result.range;
}

void PairBounder::bound_activation(InstructionId id) {
  const Instruction& instruction = networks_.instructions[id];
  const Enclosure x = ranges_[instruction.operand(0)];
  const Enclosure values = instruction.activation->image(x);
  const Enclosure range = rounded(id, values);
  if (!range.is_bounded() || values.width() == 0) return set_flat(id, range);
  const ParallelBounds lines = parallel_bounds(*instruction.activation, x, values);
  if (!follow_counterpart_of_activation(id, radius_of(lines.offsets))) {
    forms_[id].assign(lines.offsets);
    forms_[id].add(forms_[instruction.operand(0)], lines.slope);
  }
  forms_[id].add({-errors_[id], errors_[id]});
  finish(id, range);
}

/// By itself, a neuron's error adds to about as much from its counterpart. Hence the factor of 2, here and for
/// products.
bool PairBounder::follow_counterpart_of_activation(InstructionId id, double own_error) {
  const Instruction& instruction = networks_.instructions[id];
  if (!instruction.counterpart || own_error == 0 || !ranges_[*instruction.counterpart].is_bounded()) return false;
  const InstructionId x = instruction.operand(0);
  const InstructionId old_x = networks_.instructions[*instruction.counterpart].operand(0);
  const AffineForm change = difference_of(forms_[x], forms_[old_x]);
  const Enclosure slopes = chord_slopes(*instruction.activation, ranges_[x].hull(ranges_[old_x]));
  const double error = round_up(round_up(radius_of(slopes) * change.magnitude) + errors_[*instruction.counterpart]);
  if (!slopes.is_bounded() || !(error < 2 * own_error)) return false;
  forms_[id].assign({-error, error});
  forms_[id].add(forms_[*instruction.counterpart], 1);
  forms_[id].add(change, slopes.middle());
  return true;
}

void PairBounder::bound_product(InstructionId id) {
  const Instruction& instruction = networks_.instructions[id];
  const Enclosure a = ranges_[instruction.operand(0)];
  const Enclosure b = ranges_[instruction.operand(1)];
  const Enclosure values = product_range(a, b);
  const Enclosure range = rounded(id, values);
  if (!range.is_bounded()) return set_flat(id, range);
  const Enclosure remainder = product_offsets(a, b);
  if (!follow_counterpart_of_product(id, radius_of(remainder))) {
    forms_[id].assign(remainder);
    forms_[id].add(forms_[instruction.operand(0)], b.middle());
    forms_[id].add(forms_[instruction.operand(1)], a.middle());
  }
  forms_[id].add({-errors_[id], errors_[id]});
  finish(id, range);
}

/// a' b' = a b + a' (b' - b) + b (a' - a).
bool PairBounder::follow_counterpart_of_product(InstructionId id, double own_error) {
  const Instruction& now = networks_.instructions[id];
  if (!now.counterpart || !ranges_[*now.counterpart].is_bounded()) return false;
  const Instruction& old = networks_.instructions[*now.counterpart];
  const AffineForm change_of_a = difference_of(forms_[now.operand(0)], forms_[old.operand(0)]);
  const AffineForm change_of_b = difference_of(forms_[now.operand(1)], forms_[old.operand(1)]);
  const Enclosure new_a = ranges_[now.operand(0)];
  const Enclosure old_b = ranges_[old.operand(1)];
  const double error =
      round_up(round_up(round_up(radius_of(new_a) * change_of_b.magnitude) + errors_[*now.counterpart]) +
               round_up(radius_of(old_b) * change_of_a.magnitude));
  if (!(error < 2 * own_error)) return false;
  forms_[id].assign({-error, error});
  forms_[id].add(forms_[*now.counterpart], 1);
  forms_[id].add(change_of_b, new_a.middle());
  forms_[id].add(change_of_a, old_b.middle());
  return true;
}

/// A value that is never taken may be undefined. Either of two lies within half their distance of their mean.
void PairBounder::bound_selection(InstructionId id) {
  const Instruction& instruction = networks_.instructions[id];
  const Enclosure condition = ranges_[instruction.operand(0)];
  const InstructionId a = instruction.operand(1);
  const InstructionId b = instruction.operand(2);
  if (condition.width() == 0) {
    forms_[id] = forms_[condition.low > 0 ? a : b];
    ranges_[id] = ranges_[condition.low > 0 ? a : b];
    return;
  }
  if (!condition.is_bounded() || !ranges_[a].is_bounded() || !ranges_[b].is_bounded())
    return set_flat(id, Enclosure::undefined());
  const double error = round_up(difference_of(forms_[a], forms_[b]).magnitude / 2);
  forms_[id].assign({-error, error});
  forms_[id].add(forms_[a], 0.5);
  forms_[id].add(forms_[b], 0.5);
  finish(id, ranges_[a].hull(ranges_[b]));
}

/// A score that the likeliest winner always beats cannot be the greatest.
Enclosure PairBounder::position_of_greatest(const Instruction& instruction) const {
  const std::vector<Summand>& scores = instruction.operands;
  if (!std::ranges::all_of(scores, [&](const Summand& score) { return ranges_[score.value].is_bounded(); }))
    return Enclosure::undefined();
  const InstructionId leader =
      std::ranges::max(scores, {}, [&](const Summand& score) { return forms_[score.value].centre; }).value;
  Enclosure positions{kInfinity, -kInfinity};
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (!(difference_of(forms_[leader], forms_[scores[i].value]).range().low > 0))
      positions = positions.hull(Enclosure::at(static_cast<double>(i)));
  }
  return positions;
}

void PairBounder::set_flat(InstructionId id, Enclosure range) {
  forms_[id].assign(range);
  finish(id, range);
}

/// For a form of at most five parts, whose value also lies in `range`.
void PairBounder::finish(InstructionId id, Enclosure range) {
  AffineForm& form = forms_[id];
  form.settle(5);
  if (!range.is_bounded() || !(form.magnitude <= kLargestValue)) {
    form.assign(Enclosure::undefined());
    ranges_[id] = Enclosure::undefined();
    return;
  }
  const std::size_t symbol = networks_.states + sources_.size();
  if (form.error > kNegligibleError * (1 + form.magnitude) && symbol < most_symbols_) {
    form.name_error(symbol);
    sources_.push_back(id);
  }
  // The ends of a rounded value stay whole numbers.
  ranges_[id] = networks_.instructions[id].jumps() ? range : range.within(form.range());
}

void match_counterparts(MergedNetworks& networks, const IntervalBox& box) {
  constexpr std::size_t kStatesTried = 12;
  std::vector<Instruction>& instructions = networks.instructions;
  std::vector<std::array<double, kStatesTried>> values(instructions.size());
  PairBounder bounder(networks);
  Random random(0);
  for (std::size_t trial = 0; trial < kStatesTried; ++trial) {
    Branch point;
    for (const Enclosure side : box) point.box.push_back(Enclosure::at(random.uniform(side.low, side.high)));
    bounder.bound(point);
    for (InstructionId id = 0; id < values.size(); ++id) values[id][trial] = bounder.range(id).middle();
  }
  const auto distance = [&](const Instruction& a, const Instruction& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.operands.size(); ++i) {
      for (std::size_t trial = 0; trial < kStatesTried; ++trial)
        sum += std::abs(values[a.operand(i)][trial] - values[b.operand(i)][trial]);
    }
    return sum;
  };

  const std::vector<bool> is_old = networks.ancestors_of(networks.old_actions);
  std::vector<InstructionId> candidates;
  for (InstructionId id = 0; id < instructions.size(); ++id) {
    Instruction& instruction = instructions[id];
    if (instruction.kind != Instruction::Kind::kActivation && instruction.kind != Instruction::Kind::kProduct) continue;
    if (is_old[id]) {
      candidates.push_back(id);
      continue;
    }
    double nearest = kInfinity;
    for (const InstructionId other : candidates) {
      if (instructions[other].activation != instruction.activation) continue;
      if (const double apart = distance(instruction, instructions[other]); apart < nearest) {
        nearest = apart;
        instruction.counterpart = other;
      }
    }
  }
}

}  // namespace lpcheck
