// The forward pass of the bounder: a range and linear bounds for each element. objectives.cpp has what follows it.
#include "lib/bounds/bounder.hpp"

#include "lib/bounds/intervals.hpp"
#include "lib/bounds/value_bounds.hpp"

namespace lpcheck {
namespace {

/// The range of a - b for a comparison: where the ends of the two ranges settle its sign, rounding does not blur that.
/// Two equal infinities differ by 0.
Enclosure rough_difference(Enclosure first, Enclosure second) {
  Enclosure range = first.is_bounded() && second.is_bounded() ? first - second : Enclosure::whole();
  constexpr double kLeast = std::numeric_limits<double>::denorm_min();
  if (first.low >= second.high) range.low = std::max(range.low, first.low > second.high ? kLeast : 0);
  if (first.high <= second.low) range.high = std::min(range.high, first.high < second.low ? -kLeast : 0);
  return range;
}

Enclosure extreme_of(const Element& element, std::span<const Enclosure> ranges, Enclosure difference,
                     std::optional<ValueId>& taken) {
  const ValueId a = element.operands[0];
  const ValueId b = element.operands[1];
  const bool is_max = element.kind == Element::Kind::kMax;
  if (!difference.is_defined()) return Enclosure::undefined();
  if (difference.low >= 0) taken = is_max ? a : b;
  if (difference.high <= 0) taken = is_max ? b : a;
  const Enclosure both = ranges[a].hull(ranges[b]);
  const Enclosure common = ranges[a].within(ranges[b]);
  const Enclosure range = is_max ? Enclosure{common.low, both.high} : Enclosure{both.low, common.high};
  return taken ? range.within(ranges[*taken]) : range;
}

/// A branch that is never taken may be anything, even undefined.
Enclosure selection_of(const Element& element, std::span<const Enclosure> ranges, std::optional<ValueId>& taken) {
  const Enclosure condition = ranges[element.operands[0]];
  if (condition.low > 0) taken = element.operands[1];
  if (condition.high <= 0) taken = element.operands[2];
  if (taken) return ranges[*taken];
  const auto is_defined = [&](ValueId operand) { return ranges[operand].is_defined(); };
  return std::ranges::all_of(element.operands, is_defined)
             ? ranges[element.operands[1]].hull(ranges[element.operands[2]])
             : Enclosure::undefined();
}

/// The one piece that holds all of a bounded range.
std::optional<std::size_t> sole_piece(std::span<const LinearPiece> pieces, Enclosure x) {
  std::size_t piece = 0;
  for (const LinearPiece& later : pieces.subspan(1)) piece += later.start <= x.low ? 1 : 0;
  return piece + 1 == pieces.size() || x.high <= pieces[piece + 1].start ? std::optional(piece) : std::nullopt;
}

}  // namespace

Bounder::Bounder(std::shared_ptr<const Layers> layers)
    : layers_(std::move(layers)),
      phases_(layers_->phase_count()),
      taken_(layers_->value_count()),
      narrowed_(layers_->value_count()),
      errors_(layers_->value_count()) {
  bounds_.ranges.resize(layers_->value_count());
  bounds_.live_operands.resize(layers_->in_order().size());
}

void Bounder::prepare_substitution() {
  if (substitution_) return;
  substitution_.emplace(*layers_);
  bounds_.linear.resize(layers_->value_count());
}

void Bounder::narrow_later(ValueId value) {
  if (!linear_ || !layers_->may_narrow(value) || !bounds_.ranges[value].is_bounded()) return;
  if (std::exchange(narrowed_[value], 1) == 0) narrowings_.push_back({{Weighted{value}}, 1, &bounds_.ranges[value]});
}

void Bounder::compare_later(ValueId a, ValueId b, Enclosure& difference) {
  const Enclosure first = bounds_.ranges[a];
  const Enclosure second = bounds_.ranges[b];
  if (!first.is_defined() || !second.is_defined()) {
    difference = Enclosure::undefined();
    return;
  }
  difference = a == b ? Enclosure::at(0) : rough_difference(first, second);
  const bool is_open = difference.low <= 0 && difference.high >= 0 && first.width() > 0 && second.width() > 0;
  if (linear_ && is_open && a != b && difference.is_bounded())
    narrowings_.push_back({{Weighted{a, 1}, Weighted{b, -1}}, 2, &difference});
}

void Bounder::narrow_now() {
  constexpr std::size_t kInARun = Substitution::kMostLanes / 2;
  std::array<Objective, Substitution::kMostLanes> objectives;
  for (std::size_t first = 0; substitution_ && first < narrowings_.size(); first += kInARun) {
    const std::span<const Narrowing> batch =
        std::span(narrowings_).subspan(first, std::min(kInARun, narrowings_.size() - first));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::span<const Weighted> sum = std::span(batch[i].terms).first(batch[i].count);
      objectives[2 * i] = {sum, -1};
      objectives[2 * i + 1] = {sum, 1};
    }
    substitution_->run(bounds_, std::span(objectives).first(2 * batch.size()));
    for (std::size_t i = 0; i < batch.size(); ++i)
      *batch[i].range = batch[i].range->within({-substitution_->peak(2 * i), substitution_->peak(2 * i + 1)});
  }
  narrowings_.clear();
}

/// Each score is compared with the one that is likeliest to win. Those that it always beats cannot be the greatest.
Enclosure Bounder::position_of_greatest(std::span<const ValueId> scores) {
  const std::vector<Enclosure>& ranges = bounds_.ranges;
  if (!std::ranges::all_of(scores, [&](ValueId score) { return ranges[score].is_defined(); }))
    return Enclosure::undefined();
  const auto promise = [&](ValueId score) { return std::pair(ranges[score].middle(), ranges[score].high); };
  auto leader = static_cast<std::size_t>(std::ranges::max_element(scores, {}, promise) - scores.begin());
  std::vector<std::size_t> rivals;
  const auto compare = [&](std::size_t other) {
    Enclosure lead;
    compare_later(scores[leader], scores[other], lead);
    narrow_now();
    // The first among equals wins.
    const bool always_wins = leader < other ? lead.low >= 0 : lead.low > 0;
    const bool always_loses = leader < other ? lead.high < 0 : lead.high <= 0;
    if (always_loses) leader = other;
    if (!always_wins && !always_loses) rivals.push_back(other);
  };
  const std::size_t first_leader = leader;
  for (std::size_t other = 0; other < scores.size(); ++other) {
    if (other != first_leader) compare(other);
  }
  if (leader != first_leader) std::ranges::for_each(std::exchange(rivals, {}), compare);
  Enclosure positions = Enclosure::at(static_cast<double>(leader));
  for (const std::size_t rival : rivals) positions = positions.hull(Enclosure::at(static_cast<double>(rival)));
  return positions;
}

Enclosure Bounder::rounded(const Element& element, Enclosure exact) {
  const RoundedRange result = arithmetic_ == Arithmetic::kReal
                                  ? RoundedRange{exact}
                                  : rounded_range(element.rounding, exact, bounds_.ranges[element.operands[0]]);
  errors_[element.id] = result.error;
  return result.range;
}

Enclosure Bounder::interval_of(const Element& element, Enclosure difference) {
  const auto operand = [&](std::size_t i) { return bounds_.ranges[element.operands[i]]; };
  std::optional<ValueId>& taken = taken_[element.id] = std::nullopt;
  switch (element.kind) {
    case Element::Kind::kAffine: {
      const AffineRange sum = affine_range(element, bounds_.ranges, arithmetic_);
      errors_[element.id] = sum.error;
      return sum.range;
    }
    case Element::Kind::kActivation: return rounded(element, element.activation->image(operand(0)));
    case Element::Kind::kProduct: return rounded(element, product_range(operand(0), operand(1)));
    case Element::Kind::kQuotient: return rounded(element, quotient_range(operand(0), operand(1)));
    case Element::Kind::kMin:
    case Element::Kind::kMax: return extreme_of(element, bounds_.ranges, difference, taken);
    case Element::Kind::kGreater:
      if (!difference.is_defined()) return difference;
      return {difference.low > 0 ? 1.0 : 0.0, difference.high > 0 ? 1.0 : 0.0};
    case Element::Kind::kSelect: return selection_of(element, bounds_.ranges, taken);
    case Element::Kind::kArgMax: return position_of_greatest(element.operands);
    case Element::Kind::kConstant: break;
  }
  const Enclosure constant = Enclosure::at(element.constant);
  return constant.is_bounded() || std::isinf(element.constant) ? constant : Enclosure::undefined();
}

void Bounder::bound_others(const ElementLayer& layer) {
  using enum Element::Kind;
  const Element::Kind kind = layer.kind();
  differences_.resize(layer.elements.size());
  if (kind != kAffine) {
    for (const Element& element : layer.elements) {
      for (const ValueId operand : element.operands) narrow_later(operand);
    }
    narrow_now();
  }
  if (kind == kMin || kind == kMax || kind == kGreater) {
    for (std::size_t i = 0; i < layer.elements.size(); ++i)
      compare_later(layer.elements[i].operands[0], layer.elements[i].operands[1], differences_[i]);
    narrow_now();
  }
  for (std::size_t i = 0; i < layer.elements.size(); ++i) {
    const Element& element = layer.elements[i];
    const Enclosure range = bounds_.ranges[element.id] = interval_of(element, differences_[i]);
    if (!linear_) continue;
    const std::optional<ValueId> taken = taken_[element.id];
    if (taken && range.is_bounded() && bounds_.ranges[*taken].is_bounded()) {
      bound_by_line({1, 0}, *taken, bounds_.ranges[*taken], bounds_.linear[element.id]);
    } else {
      bound_by_operands(element, bounds_.ranges, differences_[i], bounds_.linear[element.id]);
      widen_bounds(errors_[element.id], bounds_.linear[element.id]);
    }
  }
}

/// Substitution is spent only on the activations that may bend within the box.
void Bounder::bound_activations(const ElementLayer& layer, const Phases& inherited) {
  const Activation& activation = *layer.elements.front().activation;
  const std::span<const LinearPiece> pieces = layer.pieces;
  for (std::size_t i = 0; i < layer.elements.size(); ++i) {
    const ValueId operand = layer.elements[i].operands[0];
    Enclosure& x = bounds_.ranges[operand];
    if (!x.is_bounded()) continue;
    const std::optional<std::size_t> known = pieces.empty() ? std::nullopt : inherited.piece(layer.first_phase + i);
    if (known) x.low = std::max(x.low, pieces[*known].start);
    if (known && *known + 1 < pieces.size()) x.high = std::min(x.high, pieces[*known + 1].start);
    const bool is_straight = known || (!pieces.empty() && sole_piece(pieces, x));
    if (!is_straight || layers_->feeds_nonlinear(layer.values[i])) narrow_later(operand);
  }
  narrow_now();

  for (std::size_t i = 0; i < layer.elements.size(); ++i) {
    const ValueId value = layer.elements[i].id;
    const ValueId operand = layer.elements[i].operands[0];
    const Enclosure x = bounds_.ranges[operand];
    if (!x.is_bounded()) {
      bound_by_range(bounds_.ranges[value] = activation.image(x), bounds_.linear[value]);
    } else if (const std::optional<std::size_t> piece = pieces.empty() ? std::nullopt : sole_piece(pieces, x)) {
      phases_.set(layer.first_phase + i, *piece);
      bounds_.ranges[value] = activation.image(x);
      bound_by_line(pieces[*piece].line, operand, x, bounds_.linear[value]);
    } else {
      const Envelope envelope = envelope_of(activation, x);
      const Enclosure range = bounds_.ranges[value] = rounded(layer.elements[i], envelope.values);
      bound_by_envelope(envelope, operand, x, bounds_.linear[value]);
      widen_bounds(errors_[value], bounds_.linear[value]);
      if (!range.is_bounded()) bound_by_range(range, bounds_.linear[value]);
    }
  }
}

void Bounder::bound_matrix(std::size_t position) {
  const ElementLayer& layer = layers_->in_order()[position];
  const std::span<const ValueId> operands = layer.elements.front().operands;
  std::vector<std::uint32_t>& live = bounds_.live_operands[position];
  live.resize(operands.size());
  terms_.resize(operands.size());
  std::size_t count = 0;
  bool all_bounded = true;
  for (std::uint32_t place = 0; place < operands.size(); ++place) {
    const Enclosure range = bounds_.ranges[operands[place]];
    const double middle = range.middle();
    all_bounded = all_bounded && range.is_bounded();
    live[count] = place;
    terms_[count] = {&layer.transposed[place * layer.row_length], middle,
                     std::max(range.high - middle, middle - range.low)};
    count += static_cast<std::size_t>(range.low != 0) | static_cast<std::size_t>(range.high != 0);
  }
  live.resize(count);
  sums_.resize(3 * layer.row_length);
  const kernels::IntervalSums sums{sums_.data(), &sums_[layer.row_length], &sums_[2 * layer.row_length]};
  kernels::weigh(std::span(terms_).first(count), layer.row_length, sums);

  const double error = kRounding * static_cast<double>(operands.size() + 4);
  // Adding zero rounds nothing.
  const float of_live_terms = rounding_of_sum(layer.elements.front().rounding.precision, count);
  for (std::size_t i = 0; i < layer.elements.size(); ++i) {
    const Element& row = layer.elements[i];
    AffineRange sum{.magnitude = std::abs(row.constant) + sums.sizes[i] + sums.radii[i]};
    // The slow way knows of infinite constants, of sums in which nothing rounds, and of sums that keep their sign.
    bool needs_care = !all_bounded || sums.radii[i] == 0;
    if (Rounding rounding = row.rounding; rounding.rounds() && arithmetic_ == Arithmetic::kRuntime) {
      if (rounding.precision == layer.elements.front().rounding.precision)
        rounding.relative = std::min(rounding.relative, of_live_terms);
      sum.error = rounding.error(sum.magnitude);
      needs_care = needs_care || rounding.is_monotone || layer.elements.size() == 1 ||
                   rounding.format().overflows_at(sum.magnitude + sum.error);
    }
    sum.range =
        Enclosure::at(row.constant + sums.middles[i]).widened(sums.radii[i] + sum.error + sum.magnitude * error);
    if (needs_care || !sum.range.is_bounded()) sum = affine_range(row, bounds_.ranges, arithmetic_);
    errors_[row.id] = sum.error;
    bounds_.ranges[row.id] = sum.range;
    if (!sum.range.is_bounded()) sum.magnitude = kInfinity;
    if (!linear_) continue;
    ValueBounds& linear = bounds_.linear[row.id];
    linear.lower.offset = linear.upper.offset = row.constant;
    linear.magnitude = sum.magnitude;
    widen_bounds(sum.error, linear);
  }
}

void Bounder::propagate(const IntervalBox& box, Method method, const Phases& inherited) {
  box_ = box;
  const bool linear = linear_ = method == Method::kPlanes;
  arithmetic_ = method == Method::kExactIntervals ? Arithmetic::kReal : Arithmetic::kRuntime;
  phases_.clear();
  if (linear) {
    prepare_substitution();
    std::ranges::fill(narrowed_, 0);
  }
  for (std::size_t i = 0; i < box.size(); ++i) {
    bounds_.ranges[i] = box[i].is_bounded() ? box[i] : Enclosure::undefined();
    if (linear) bound_by_range(bounds_.ranges[i], bounds_.linear[i]);
  }
  for (std::size_t position = 0; position < layers_->in_order().size(); ++position) {
    const ElementLayer& layer = layers_->in_order()[position];
    if (layer.is_dense()) {
      bound_matrix(position);
    } else if (linear && layer.kind() == Element::Kind::kActivation) {
      bound_activations(layer, inherited);
    } else {
      bound_others(layer);
    }
  }
}

}  // namespace lpcheck
