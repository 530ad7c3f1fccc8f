// Substitution runs in plain floating point, and pays for its rounding once, at the end. Whatever doubles it arrives at
// as coefficients are taken as exact. Each differs from the real sum that it stands for by at most n roundings of that
// sum's terms, and each term, times the largest size of the value that it multiplies, is counted in `scale`. So the
// plane is off by at most n × rounding × scale, and is raised by that much.
#include "lib/bounds/bounder.hpp"

#include <utility>

namespace lpcheck {
namespace {

using ValueKind = Circuit::Value::Kind;

/// About a second for one cell. Past it, a timeout could not be kept.
constexpr double kMostLinearWork = 2e9;

bool is_nonlinear(const Circuit::Value& value) { return value.kind >= ValueKind::kCurve; }

/// The sum, if its operands are single numbers and nothing in it rounds. A state on a threshold can be confirmed only
/// so.
std::optional<double> exact_sum(const Circuit::Value& value, const std::vector<Enclosure>& ranges) {
  double sum = value.constant;
  for (std::size_t i = 0; i < value.operands.size(); ++i) {
    const double weight = value.weights[i];
    const Enclosure operand = ranges[value.operands[i]];
    if (weight == 0 || operand.magnitude() == 0) continue;
    if (operand.low != operand.high) return std::nullopt;
    const double term = weight * operand.low;
    const double next = sum + term;
    const bool product_exact = std::abs(term) > kUnderflow && std::fma(weight, operand.low, -term) == 0;
    // Taking the larger operand from a rounded sum is itself exact, and so shows any rounding.
    if (!product_exact || next - sum != term || next - term != sum) return std::nullopt;
    sum = next;
  }
  return sum;
}

}  // namespace

Bounder::Bounder(const Circuit& circuit, std::span<const ValueId> wanted)
    : circuit_(circuit),
      ranges_(circuit.values().size()),
      relaxations_(ranges_.size()),
      second_slopes_(ranges_.size()),
      magnitudes_(ranges_.size()),
      coefficients_(ranges_.size()) {
  const std::vector<ValueId> order = circuit.ancestry(wanted);
  std::vector<std::size_t> readers(ranges_.size());
  std::vector<bool> feeds_curve(ranges_.size());
  std::size_t longest_sum = order.size();
  for (const ValueId id : order) {
    for (const ValueId operand : circuit[id].operands) {
      longest_sum = std::max(longest_sum, ++readers[operand]);
      if (is_nonlinear(circuit[id])) feeds_curve[operand] = true;
    }
  }
  // A sum that is asked about adds a term and a rounded weight for each wanted value.
  sum_error_ = kRounding * static_cast<double>(longest_sum + wanted.size() + 8);

  // The terms of a value's own layer are not among its ancestors, so its substitution costs about what came before.
  std::vector<double> earlier_work(ranges_.size());
  for (const ValueId id : order) {
    const Circuit::Value& value = circuit[id];
    if (value.kind == ValueKind::kInput) continue;
    const ValueId last = value.operands.empty() ? 0 : std::ranges::max(value.operands);
    const bool tighten = value.kind == ValueKind::kAffine && feeds_curve[id] && last >= circuit.inputs();
    const auto breaks = [](ValueId a, ValueId b) { return b != a + 1; };
    steps_.push_back({id, tighten, std::ranges::adjacent_find(value.operands, breaks) == value.operands.end()});
    rough_work_ += static_cast<double>(value.operands.size()) + (value.kind == ValueKind::kCurve ? 30 : 4);
    earlier_work[id] = rough_work_;
    if (tighten) linear_work_ += earlier_work[last];
  }
  linear_work_ += rough_work_ * static_cast<double>(4 + wanted.size());
  affordable_ = linear_work_ <= kMostLinearWork;
}

Enclosure Bounder::affine_range(const Step& step) {
  const Circuit::Value& value = circuit_[step.id];
  Enclosure sum = Enclosure::at(value.constant);
  double magnitude = std::abs(value.constant);
  for (std::size_t i = 0; i < value.operands.size(); ++i) {
    const Enclosure operand = ranges_[value.operands[i]];
    const double first = value.weights[i] * operand.low;
    const double second = value.weights[i] * operand.high;
    sum.low += std::min(first, second);
    sum.high += std::max(first, second);
    magnitude += std::abs(value.weights[i]) * operand.magnitude();
  }
  magnitudes_[step.id] = magnitude;
  if (const auto exact = sum.width() == 0 ? exact_sum(value, ranges_) : std::nullopt) return Enclosure::at(*exact);
  return sum.widened(magnitude * kRounding * static_cast<double>(value.operands.size() + 2));
}

void Bounder::relax(ValueId id) {
  const Circuit::Value& value = circuit_[id];
  Relaxation& lines = relaxations_[id] = Relaxation::flat(ranges_[id]);
  const Enclosure a = value.operands.empty() ? Enclosure() : ranges_[value.operands.front()];
  const Enclosure b = value.operands.empty() ? Enclosure() : ranges_[value.operands.back()];
  if (value.kind == ValueKind::kCurve) lines = value.curve.relaxed(a, ranges_[id]);
  if (value.kind == ValueKind::kProduct) {
    // a b = b₀ a + a₀ b + (a - a₀)(b - b₀) - a₀ b₀
    const Enclosure a0 = Enclosure::at(a.middle());
    const Enclosure b0 = Enclosure::at(b.middle());
    const Enclosure rest = (a - a0) * (b - b0) - a0 * b0;
    lines = {{b0.low, rest.low}, {b0.low, rest.high}};
    second_slopes_[id] = a0.low;
  }
  magnitudes_[id] = std::max(std::abs(lines.lower.offset), std::abs(lines.upper.offset)) +
                    std::max(std::abs(lines.lower.slope), std::abs(lines.upper.slope)) * a.magnitude() +
                    std::abs(second_slopes_[id]) * b.magnitude();
}

void Bounder::tighten(ValueId id) {
  const Weighted term{id};
  Enclosure& range = ranges_[id];
  if (substitute({&term, 1}, 1, scratch_)) range.high = std::min(range.high, scratch_.peak(cell_));
  if (substitute({&term, 1}, -1, scratch_)) range.low = std::max(range.low, -scratch_.peak(cell_));
}

void Bounder::propagate(const Cell& cell, bool linear) {
  cell_ = cell;
  linear_ = linear;
  std::ranges::copy(cell, ranges_.begin());
  defined_ = std::ranges::all_of(cell, &Enclosure::is_bounded);
  for (auto step = steps_.begin(); defined_ && step != steps_.end(); ++step) {
    const Circuit::Value& value = circuit_[step->id];
    const auto operand = [&](std::size_t i) { return ranges_[value.operands[i]]; };
    Enclosure& range = ranges_[step->id];
    switch (value.kind) {
      case ValueKind::kAffine: range = affine_range(*step); break;
      case ValueKind::kCurve: range = value.curve.image(operand(0)); break;
      case ValueKind::kProduct: range = operand(0) * operand(1); break;
      case ValueKind::kChoice:
        range = operand(0).low > 0 ? operand(2) : operand(0).high <= 0 ? operand(1) : operand(1).hull(operand(2));
        break;
      default: range = Enclosure::at(value.constant);
    }
    // An infinite constant does no harm while no choice takes it.
    const auto is_bounded = [&](ValueId id) { return ranges_[id].is_bounded(); };
    defined_ = value.kind == ValueKind::kConstant || range.is_bounded();
    if (value.kind == ValueKind::kCurve || value.kind == ValueKind::kProduct)
      defined_ = defined_ && std::ranges::all_of(value.operands, is_bounded);
    if (!defined_ || !linear) continue;
    if (value.kind != ValueKind::kAffine) relax(step->id);
    if (step->tighten) tighten(step->id);
  }
}

Enclosure Bounder::range(std::span<const Weighted> sum) const {
  if (sum.size() == 1 && sum.front().weight == 1) return range(sum.front().value);
  Enclosure total;
  for (const auto [value, weight] : sum) {
    if (!range(value).is_bounded() || !Enclosure::at(weight).is_bounded()) return Enclosure::whole();
    total = total + Enclosure::at(weight).widened(0) * range(value);
  }
  return total;
}

bool Bounder::substitute(std::span<const Weighted> sum, double sign, Plane& plane) {
  double offset = 0;
  double scale = 0;
  ValueId last = 0;
  for (const auto [value, weight] : sum) {
    coefficients_[value] += sign * weight;
    scale += std::abs(weight) * ranges_[value].magnitude();
    last = std::max(last, value);
  }
  for (auto step = std::make_reverse_iterator(std::ranges::upper_bound(steps_, last, {}, &Step::id));
       step != steps_.rend(); ++step) {
    const double coefficient = std::exchange(coefficients_[step->id], 0);
    if (coefficient == 0) continue;
    const Circuit::Value& value = circuit_[step->id];
    const std::size_t count = value.operands.size();
    scale += std::abs(coefficient) * magnitudes_[step->id];
    if (const Enclosure test = count == 3 ? ranges_[value.operands[0]] : Enclosure();
        value.kind == ValueKind::kChoice && (test.low > 0 || test.high <= 0)) {
      coefficients_[value.operands[test.low > 0 ? 2 : 1]] += coefficient;
      continue;
    }
    if (value.kind != ValueKind::kAffine) {
      const Line& line = coefficient > 0 ? relaxations_[step->id].upper : relaxations_[step->id].lower;
      offset += coefficient * line.offset;
      if (count > 0) coefficients_[value.operands[0]] += coefficient * line.slope;
      if (count > 1) coefficients_[value.operands[1]] += coefficient * second_slopes_[step->id];
      continue;
    }
    offset += coefficient * value.constant;
    if (step->consecutive && count > 0) {
      double* target = &coefficients_[value.operands.front()];
      for (std::size_t i = 0; i < count; ++i) target[i] += coefficient * value.weights[i];
    } else {
      for (std::size_t i = 0; i < count; ++i) coefficients_[value.operands[i]] += coefficient * value.weights[i];
    }
  }
  plane.slopes.resize(cell_.size());
  for (std::size_t i = 0; i < cell_.size(); ++i) plane.slopes[i] = std::exchange(coefficients_[i], 0);
  plane.offset = round_up(offset + scale * sum_error_);
  return scale <= kLargestValue &&
         std::ranges::all_of(plane.slopes, [](double slope) { return std::abs(slope) <= kLargestValue; });
}

std::optional<Plane> Bounder::ceiling(std::span<const Weighted> sum, double sign) {
  Plane plane;
  if (!linear_ || !defined_ || !substitute(sum, sign, plane)) return std::nullopt;
  return plane;
}

void Bounder::pass_influence(ValueId id, double influence) {
  const Circuit::Value& value = circuit_[id];
  for (std::size_t i = 0; i < value.operands.size(); ++i) {
    const Enclosure operand = ranges_[value.operands[i]];
    double gain = 1;
    if (value.kind == ValueKind::kAffine) {
      gain = std::abs(value.weights[i]);
    } else if (defined_ && value.kind == ValueKind::kProduct) {
      gain = ranges_[value.operands[1 - i]].magnitude();
    } else if (defined_) {
      gain = operand.width() > 0 ? ranges_[id].width() / operand.width() : 0;
    }
    coefficients_[value.operands[i]] += influence * gain;
  }
}

void Bounder::set_whole(const Cell& whole) {
  bound_roughly(whole);
  whole_widths_.clear();
  for (ValueId id = 0; id < ranges_.size(); ++id)
    whole_widths_.push_back(range(id).is_bounded() ? range(id).width() : 1);
}

std::optional<std::size_t> Bounder::side_to_split(std::span<const ValueId> open) {
  // A value counts for less as it narrows, or a state on a threshold would have its side halved for ever.
  for (const ValueId id : open)
    coefficients_[id] += defined_ ? 1 / std::sqrt(ranges_[id].width() * whole_widths_.at(id) + kUnderflow) : 1;
  for (std::size_t position = steps_.size(); position-- > 0;) {
    const ValueId id = steps_[position].id;
    const double influence = std::exchange(coefficients_[id], 0);
    // Where something is undefined, any of the values may be the cause.
    if (influence != 0 || !defined_) pass_influence(id, defined_ ? influence : 1);
  }
  std::optional<std::size_t> best;
  double best_score = 0;
  for (std::size_t i = 0; i < cell_.size(); ++i) {
    const double score = std::exchange(coefficients_[i], 0) * cell_[i].width();
    // A side much narrower than this is lost in the rounding of any sum that it enters.
    const bool divisible = cell_[i].width() > 64 * kRounding * cell_[i].magnitude() + 1e-40;
    if (divisible && score > best_score) best = i, best_score = score;
  }
  return best;
}

}  // namespace lpcheck
