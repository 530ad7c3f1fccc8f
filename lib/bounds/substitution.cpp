// The backward pass, on which proofs rest. heuristics.cpp has the passes that only steer the search.
//
// Substitution runs in plain floating point, and pays for its rounding once, at the end. Whatever doubles it arrives at
// as coefficients are taken as exact. Each differs from the real sum that it stands for by at most n roundings of that
// sum's terms, in whatever order they were added, and each term, times the largest size of the value that it
// multiplies, is counted in the lane's scale. So the plane is off by at most n × rounding × scale, and is raised by
// that much. The n has room for weights and adjusted slopes that are themselves rounded.
#include "lib/bounds/substitution.hpp"

#include <numeric>

namespace lpcheck {

Substitution::Substitution(const Layers& layers)
    : layers_(&layers),
      inputs_(layers.inputs()),
      used_in_run_(layers.value_count()),
      coefficients_(layers.value_count()),
      adjustments_(layers.value_count()),
      forward_(layers.value_count()),
      descents_(layers.widest()),
      replacements_(layers.widest()),
      sources_(layers.widest()),
      targets_(layers.widest()) {
  std::iota(inputs_.begin(), inputs_.end(), 0);
}

/// Replaces those of the values that have coefficients, and lists them as sources. Gives their number.
std::size_t Substitution::replace_used(const BoxBounds& bounds, std::span<const ValueId> values, bool adjusted) {
  // Copies, which the stores below cannot be taken to change.
  const std::size_t lanes = lanes_;
  const std::uint64_t run = run_;
  std::uint64_t* const used = used_in_run_.data();
  double* const rows = coefficients(0);
  std::size_t listed = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    sources_[listed] = {rows + values[i] * lanes, i};
    listed += used[values[i]] == run ? 1 : 0;
  }
  std::size_t count = 0;
  for (const kernels::Source source : std::span(sources_).first(listed)) {
    const ValueId value = values[source.weight];
    const ValueBounds& linear = bounds.linear[value];
    if (!(linear.magnitude < kInfinity)) [[unlikely]] {
      // Nothing is known of an objective that depends on a value which may be undefined.
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (source.row[lane] != 0) scales_[lane] = kInfinity;
      }
      continue;
    }
    sources_[count] = source;
    kernels::Replacement& step = replacements_[count++];
    step.bounds = &linear;
    step.coefficients = source.row;
    step.adjustments = adjusted && linear.adjustable ? adjustments_.row(value, lanes) : nullptr;
    for (std::size_t k = 0; k < linear.operand_count; ++k) {
      step.operands[k] = rows + linear.operands[k] * lanes;
      step.accumulate[k] = std::exchange(used[linear.operands[k]], run) == run;
    }
  }
  if (count > 0) kernels::replace(std::span(replacements_).first(count), lanes, offsets_.data(), scales_.data());
  return count;
}

void Substitution::substitute_layer(const BoxBounds& bounds, std::size_t position, bool adjusted) {
  const ElementLayer& layer = layers_->in_order()[position];
  const std::size_t replaced = replace_used(bounds, layer.values, adjusted);
  if (replaced == 0 || !layer.is_dense()) return;
  const std::vector<std::uint32_t>& live = bounds.live_operands[position];
  const std::span<const ValueId> operands = layer.elements.front().operands;
  for (std::size_t t = 0; t < live.size(); ++t) {
    const ValueId operand = operands[live[t]];
    targets_[t] = {coefficients(operand), &layer.transposed[live[t] * layer.row_length], use(operand)};
  }
  kernels::multiply(std::span(sources_).first(replaced), std::span(targets_).first(live.size()), lanes_);
}

void Substitution::substitute(const BoxBounds& bounds, std::span<const Objective> objectives, bool adjusted) {
  ++run_;
  lanes_ = round_up_to_lanes(objectives.size());
  std::fill_n(offsets_.begin(), lanes_, 0);
  std::fill_n(scales_.begin(), lanes_, 0);
  ValueId last = 0;
  std::size_t most_terms = 0;
  for (std::size_t lane = 0; lane < objectives.size(); ++lane) {
    most_terms = std::max(most_terms, objectives[lane].sum.size());
    for (const auto [value, weight] : objectives[lane].sum) {
      if (!use(value)) std::fill_n(coefficients(value), lanes_, 0);
      coefficients(value)[lane] += objectives[lane].sign * weight;
      const Enclosure range = bounds.ranges[value];
      scales_[lane] += std::abs(weight) * range.magnitude();
      if (!range.is_bounded()) scales_[lane] = kInfinity;
      last = std::max(last, value);
    }
  }
  const std::span<const ElementLayer> layers = layers_->in_order();
  for (std::size_t position = layers.size(); position-- > 0;) {
    if (layers[position].elements.front().id <= last) substitute_layer(bounds, position, adjusted);
  }

  constexpr std::size_t kSpareRoundings = 16;
  const double error = kRounding * static_cast<double>(layers_->longest_sum() + most_terms + kSpareRoundings);
  for (std::size_t lane = 0; lane < lanes_; ++lane)
    plane_offsets_[lane] = round_up(offsets_[lane] + scales_[lane] * error);
  replace_used(bounds, inputs_, false);
  for (std::size_t lane = 0; lane < lanes_; ++lane)
    peaks_[lane] = scales_[lane] <= kLargestValue ? round_up(offsets_[lane] + scales_[lane] * error) : kInfinity;
}

void Substitution::run(const BoxBounds& bounds, std::span<const Objective> objectives) {
  substitute(bounds, objectives, false);
}

void Substitution::run_adjusted(const BoxBounds& bounds, std::span<const Objective> objectives, bool first) {
  if (first) {
    for (const ElementLayer& layer : layers_->in_order()) {
      if (layer.kind() == Element::Kind::kAffine) continue;
      for (const Element& element : layer.elements) {
        if (bounds.linear[element.id].adjustable) std::fill_n(adjustments_.row(element.id, kLaneBlock), kLaneBlock, 0);
      }
    }
  }
  substitute(bounds, objectives, true);
}

void Substitution::read_plane(std::size_t lane, Plane& plane) const {
  plane.slopes.resize(layers_->inputs());
  for (ValueId input = 0; input < layers_->inputs(); ++input) plane.slopes[input] = slope(lane, input);
  plane.offset = plane_offsets_[lane];
}

}  // namespace lpcheck
