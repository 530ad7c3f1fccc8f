// The forward passes that follow a substitution: which way to adjust the slopes, and which side to split. They only
// steer the search, so they may round as they like.
#include <numeric>

#include "lib/bounds/substitution.hpp"

namespace lpcheck {
namespace {

/// Where nothing is known of a value, or its bounds are level, no slope tells what it depends on.
bool is_opaque(const ValueBounds& bounds, Enclosure range) {
  const std::array<double, 2> level{};
  const bool is_level = bounds.operand_count == 0 || (bounds.lower.slopes == level && bounds.upper.slopes == level);
  return !(bounds.magnitude < kInfinity) || (is_level && range.low < range.high);
}

}  // namespace

/// A matrix times its operands' rows.
void Substitution::multiply_forwards(const BoxBounds& bounds, std::size_t position, std::size_t lanes, Forward pass) {
  const ElementLayer& layer = layers_->in_order()[position];
  const bool all = pass == Forward::kAllMotions;
  std::size_t targets = 0;
  for (const Element& element : layer.elements) {
    double* row = forward_.row(element.id, lanes);
    if (pass == Forward::kValues) std::fill_n(row, kLaneBlock, element.constant);
    targets_[targets] = {row, element.weights.data(), pass == Forward::kValues};
    targets += all || is_used(element.id) ? 1 : 0;
  }
  std::size_t sources = 0;
  for (const std::uint32_t place : bounds.live_operands[position]) {
    const ValueId operand = layer.elements.front().operands[place];
    sources_[sources] = {forward_.row(operand, lanes), place};
    sources += all || is_used(operand) ? 1 : 0;
  }
  kernels::multiply(std::span(sources_).first(sources), std::span(targets_).first(targets), lanes);
}

/// The peak is the value, at the plane's highest corner, of the network with each element replaced by the line that was
/// used for it. Its derivative by an element's share is the coefficient times the adjustment's value there.
void Substitution::adjust(const BoxBounds& bounds, double step) {
  std::size_t count = 0;
  const auto queue = [&](ValueId value) {
    const ValueBounds& linear = bounds.linear[value];
    descents_[count] = {&linear,
                        coefficients(value),
                        adjustments_.row(value, kLaneBlock),
                        {forward_.row(linear.operands[0], kLaneBlock), forward_.row(linear.operands[1], kLaneBlock)},
                        forward_.row(value, kLaneBlock)};
    count += is_used(value) ? 1 : 0;
  };
  const auto descend = [&] { kernels::descend(std::span(descents_).first(std::exchange(count, 0)), step); };
  for (ValueId input = 0; input < layers_->inputs(); ++input) queue(input);
  descend();
  for (std::size_t position = 0; position < layers_->in_order().size(); ++position) {
    const ElementLayer& layer = layers_->in_order()[position];
    if (layer.is_dense()) {
      multiply_forwards(bounds, position, kLaneBlock, Forward::kValues);
    } else {
      for (const ValueId value : layer.values) queue(value);
      descend();
    }
  }
}

std::optional<double> Substitution::adjusted_slope(const BoxBounds& bounds, ValueId value) const {
  const ValueBounds& linear = bounds.linear[value];
  if (!is_used(value) || !linear.adjustable || coefficients(value)[0] == 0) return std::nullopt;
  const bool is_upper = coefficients(value)[0] > 0;
  const double change = (is_upper ? linear.upper_adjustment : linear.lower_adjustment).slopes[0];
  if (change == 0) return std::nullopt;
  return (is_upper ? linear.upper : linear.lower).slopes[0] + adjustments_.row(value, kLaneBlock)[0] * change;
}

/// The gap between the value's two bounds, times the weight that the objectives give it.
double Substitution::relaxation_error(const BoxBounds& bounds, ValueId value, std::span<const double> weights) const {
  const ValueBounds& linear = bounds.linear[value];
  double gap = linear.magnitude < kInfinity ? linear.upper.offset - linear.lower.offset : kLargestValue;
  for (std::size_t k = 0; k < linear.operand_count; ++k)
    gap += (linear.upper.slopes[k] - linear.lower.slopes[k]) * bounds.ranges[linear.operands[k]].middle();
  if (!(gap > 0)) return 0;
  double influence = 0;
  for (std::size_t lane = 0; lane < weights.size(); ++lane)
    influence += weights[lane] * std::abs(coefficients(value)[lane]);
  return influence * gap;
}

/// Sets an element's row from those of its operands, and `spread` to the sum of their sizes.
void Substitution::pass_on_motion(const BoxBounds& bounds, const Element& element, std::size_t lanes, Lanes& spread) {
  const ValueBounds& linear = bounds.linear[element.id];
  const Enclosure range = bounds.ranges[element.id];
  double* const own = forward_.row(element.id, lanes);
  std::fill_n(own, lanes, 0);
  std::fill_n(spread.begin(), lanes, 0);
  const bool opaque = is_opaque(linear, range);
  const std::span<const ValueId> operands =
      opaque ? element.operands : std::span(linear.operands).first(linear.operand_count);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const double slope = opaque ? 0 : (linear.lower.slopes[k] + linear.upper.slopes[k]) / 2;
    const double* const from = forward_.row(operands[k], lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      own[lane] += slope * from[lane];
      spread[lane] += std::abs(from[lane]);
    }
  }
  if (!opaque) return;
  const double total = std::accumulate(spread.data(), spread.data() + lanes, kUnderflow);
  for (std::size_t lane = 0; lane < lanes; ++lane)
    own[lane] = range.is_bounded() ? range.width() * (spread[lane] / total) : spread[lane];
}

/// With a lane for each side, each row gets about how far its value moves across that side. An element's error is then
/// shared among the sides as they move its operands.
void Substitution::blame_sides(const BoxBounds& bounds, std::span<const double> lane_weights,
                               std::span<const ValueId> sides, std::span<double> blame) {
  const std::size_t lanes = round_up_to_lanes(sides.size());
  const auto motion = [&](ValueId value) { return std::span(forward_.row(value, lanes), lanes); };
  for (ValueId input = 0; input < layers_->inputs(); ++input) std::ranges::fill(motion(input), 0);
  for (std::size_t lane = 0; lane < sides.size(); ++lane)
    motion(sides[lane])[lane] = bounds.ranges[sides[lane]].width();

  // What lies behind an opaque element has no coefficients, yet its motion is needed.
  const std::span<const ElementLayer> layers = layers_->in_order();
  const bool all = std::ranges::any_of(layers, [&](const ElementLayer& layer) {
    return std::ranges::any_of(layer.elements, [&](const Element& element) {
      const ValueBounds& linear = bounds.linear[element.id];
      return is_used(element.id) &&
             (layer.is_dense() ? !(linear.magnitude < kInfinity) : is_opaque(linear, bounds.ranges[element.id]));
    });
  });
  const auto share_error = [&](ValueId value, std::span<const double> spread) {
    const double error = is_used(value) ? relaxation_error(bounds, value, lane_weights) : 0;
    if (error == 0) return;
    double total = kUnderflow;
    for (std::size_t lane = 0; lane < sides.size(); ++lane) total += std::abs(spread[lane]);
    for (std::size_t lane = 0; lane < sides.size(); ++lane) blame[lane] += error * (std::abs(spread[lane]) / total);
  };
  Lanes spread;
  for (std::size_t position = 0; position < layers.size(); ++position) {
    const ElementLayer& layer = layers[position];
    if (layer.is_dense()) multiply_forwards(bounds, position, lanes, all ? Forward::kAllMotions : Forward::kMotions);
    if (layer.is_dense() && !all) continue;
    for (const Element& element : layer.elements) {
      if (!all && !is_used(element.id)) continue;
      const std::span<double> own = motion(element.id);
      if (layer.is_dense()) {
        share_error(element.id, own);
        continue;
      }
      pass_on_motion(bounds, element, lanes, spread);
      share_error(element.id, spread);
    }
  }
}

}  // namespace lpcheck
