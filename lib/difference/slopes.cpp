#include "lib/difference/slopes.hpp"

#include <array>
#include <utility>

#include "lib/bounds/relaxation.hpp"
#include "lib/network/operators.hpp"

namespace lpcheck {
namespace {

/// Over a wide range, the second derivative says less than this.
Enclosure slopes_anywhere(const SmoothFunction& function) {
  static const auto kKnown = [] {
    const auto row = [](Operator op, Enclosure slopes) {
      return std::pair(operator_info(op).activation().smooth(), slopes);
    };
    return std::array{row(Operator::kTanh, {0, 1}),      row(Operator::kSigmoid, {0, 0.25}),
                      row(Operator::kSilu, {-0.1, 1.1}), row(Operator::kSoftplus, {0, 1}),
                      row(Operator::kElu, {0, 1}),       row(Operator::kErf, {0, 1.13}),
                      row(Operator::kSin, {-1, 1}),      row(Operator::kCos, {-1, 1})};
  }();
  for (const auto& [known, slopes] : kKnown) {
    if (known == &function) return slopes;
  }
  return Enclosure::whole();
}

/// The derivative equals the chord's slope somewhere, and is nowhere further from it than f'' times half the width.
Enclosure slopes_around_chord(const Activation& activation, Enclosure x) {
  const SmoothFunction& function = *activation.smooth();
  // The chord of a narrower range would be lost in rounding.
  x = x.widened(1e-6 * x.magnitude() + 1e-9);
  const Enclosure values = activation.image(x);
  if (!values.is_bounded()) return Enclosure::whole();
  const Enclosure bend = function.second_derivative(x, values);
  if (!bend.is_bounded()) return Enclosure::whole();
  const Enclosure width = Enclosure::at(x.high) - Enclosure::at(x.low);
  const Enclosure inverse{round_down(1 / width.high), round_up(1 / width.low)};
  return ((function.at(x.high) - function.at(x.low)) * inverse).widened(round_up(bend.magnitude() * width.high / 2));
}

}  // namespace

ParallelBounds parallel_bounds(const Activation& activation, Enclosure x, Enclosure values) {
  if (activation.smooth() != nullptr) {
    const auto [lower, upper] = relax(activation, x, values);
    const Enclosure tilt = (Enclosure::at(upper.slope) - Enclosure::at(lower.slope)) * x;
    return {lower.slope, {lower.offset, round_up(upper.offset + tilt.high)}};
  }
  const std::span<const LinearPiece> pieces = activation.pieces_over(x);
  if (pieces.size() == 1) return {pieces.front().line.slope, Enclosure::at(pieces.front().line.offset)};
  const Enclosure first = pieces.front().at(x.low);
  const Enclosure last = pieces.back().at(x.high);
  const double slope = (last.middle() - first.middle()) / x.width();
  if (!Enclosure::at(slope).is_bounded()) return {0, values};
  Enclosure offsets = (first - slope * Enclosure::at(x.low)).hull(last - slope * Enclosure::at(x.high));
  for (const LinearPiece& piece : pieces.subspan(1))
    offsets = offsets.hull(piece.at(piece.start) - slope * Enclosure::at(piece.start));
  return {slope, offsets};
}

Enclosure chord_slopes(const Activation& activation, Enclosure x) {
  if (const SmoothFunction* function = activation.smooth())
    return slopes_around_chord(activation, x).within(slopes_anywhere(*function));
  Enclosure slopes{kInfinity, -kInfinity};
  for (const LinearPiece& piece : activation.pieces_over(x)) slopes = slopes.hull(Enclosure::at(piece.line.slope));
  return slopes;
}

}  // namespace lpcheck
