#include "lib/bounds/relaxation.hpp"

#include <array>
#include <utility>

#include "lib/network/operators.hpp"

namespace lpcheck {
namespace {

/// A smooth function strays from its chord over a width w by at most |f''| w² / 8, and only to the side that the sign
/// of f'' allows. That one fact relaxes every smooth activation, with no root to find and no case of convexity to get
/// wrong.
Relaxation relax_smooth(const SmoothFunction& function, Enclosure x, Enclosure values) {
  constexpr double kSegmentWidth = 0.5;
  constexpr double kMostSegments = 8;
  const Enclosure last = function.at(x.high);
  Enclosure left = function.at(x.low);
  const double slope = (last.middle() - left.middle()) / x.width();
  if (!(std::abs(slope) <= kLargestValue)) return Relaxation::flat(values);

  const int segments = static_cast<int>(std::clamp(std::ceil(x.width() / kSegmentWidth), 1.0, kMostSegments));
  Enclosure offsets = left - slope * Enclosure::at(x.low);
  double start = x.low;
  for (int i = 1; i <= segments; ++i) {
    const double end = i == segments ? x.high : std::clamp(x.low + x.width() * i / segments, start, x.high);
    const Enclosure right = i == segments ? last : function.at(end);
    const Enclosure segment{start, end};
    const Enclosure bend = function.second_derivative(segment, function.image(segment, left.hull(right)));
    if (!bend.is_bounded()) return Relaxation::flat(values);
    const Enclosure width = Enclosure::at(end) - Enclosure::at(start);
    const Enclosure chord = (left - slope * Enclosure::at(start)).hull(right - slope * Enclosure::at(end));
    offsets = offsets.hull(chord - 0.125 * bend.hull(Enclosure::at(0)) * width * width);
    start = end;
    left = right;
  }
  return offsets.width() < values.width() ? Relaxation{{slope, offsets.low}, {slope, offsets.high}}
                                          : Relaxation::flat(values);
}

/// The ends of `x` and the kinks between them. A line that passes a piecewise linear function at all of these corners
/// passes it everywhere.
class Corners {
 public:
  Corners(std::span<const LinearPiece> pieces, Enclosure x) : pieces_(pieces), x_(x) {}

  [[nodiscard]] std::size_t size() const { return pieces_.size() + 1; }
  [[nodiscard]] double place(std::size_t i) const {
    return i == 0 ? x_.low : i == pieces_.size() ? x_.high : pieces_[i].start;
  }
  [[nodiscard]] Enclosure value(std::size_t i) const { return pieces_[std::min(i, pieces_.size() - 1)].at(place(i)); }

  /// The lines of this slope that touch the function from below and from above.
  [[nodiscard]] Relaxation touching(double slope) const {
    Enclosure offsets{kInfinity, -kInfinity};
    for (std::size_t i = 0; i < size(); ++i) offsets = offsets.hull(value(i) - slope * Enclosure::at(place(i)));
    return {{slope, offsets.low}, {slope, offsets.high}};
  }

 private:
  std::span<const LinearPiece> pieces_;
  Enclosure x_;
};

/// On each side, the line that leaves the least area. That is the chord, between a corner on either side of the middle,
/// that lies furthest out there. For a ReLU it gives the lines of CROWN.
Relaxation relax_pieces(std::span<const LinearPiece> pieces, Enclosure x) {
  if (pieces.size() == 1) return {pieces.front().line, pieces.front().line};
  const Corners corners(pieces, x);
  const double middle = x.middle();
  Enclosure heights{kInfinity, -kInfinity};
  double lower_slope = 0;
  double upper_slope = 0;
  for (std::size_t left = 0; left < corners.size() && corners.place(left) <= middle; ++left) {
    for (std::size_t right = corners.size() - 1; right > left && corners.place(right) >= middle; --right) {
      const double start = corners.value(left).low;
      const double slope = (corners.value(right).low - start) / (corners.place(right) - corners.place(left));
      const double height = start + slope * (middle - corners.place(left));
      if (height < heights.low) lower_slope = slope;
      if (height > heights.high) upper_slope = slope;
      heights = heights.hull(Enclosure::at(height));
    }
  }
  return {corners.touching(lower_slope).lower, corners.touching(upper_slope).upper};
}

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

Relaxation relax(const Activation& activation, Enclosure x, Enclosure values) {
  const SmoothFunction* smooth = activation.smooth();
  if (smooth != nullptr && smooth->rounds)
    return values.width() > 1 ? Relaxation{{1, -0.5}, {1, 0.5}} : Relaxation::flat(values);
  return smooth != nullptr ? relax_smooth(*smooth, x, values) : relax_pieces(activation.pieces_over(x), x);
}

ParallelBounds parallel_bounds(const Activation& activation, Enclosure x, Enclosure values) {
  const ParallelBounds flat{0, values, values};
  if (activation.smooth() != nullptr) {
    if (!values.is_bounded()) return flat;
    // A smooth function's two lines have one slope.
    const auto [lower, upper] = relax(activation, x, values);
    return lower.slope == upper.slope ? ParallelBounds{lower.slope, {lower.offset, upper.offset}, values} : flat;
  }
  const std::span<const LinearPiece> pieces = activation.pieces_over(x);
  if (pieces.size() == 1) return {pieces.front().line.slope, Enclosure::at(pieces.front().line.offset), values};
  const Enclosure first = pieces.front().at(x.low);
  const Enclosure last = pieces.back().at(x.high);
  const double slope = (last.middle() - first.middle()) / x.width();
  if (!Enclosure::at(slope).is_bounded()) return flat;
  Enclosure offsets = (first - slope * Enclosure::at(x.low)).hull(last - slope * Enclosure::at(x.high));
  for (const LinearPiece& piece : pieces.subspan(1))
    offsets = offsets.hull(piece.at(piece.start) - slope * Enclosure::at(piece.start));
  return {slope, offsets, values};
}

Enclosure chord_slopes(const Activation& activation, Enclosure x) {
  if (const SmoothFunction* function = activation.smooth())
    return slopes_around_chord(activation, x).within(slopes_anywhere(*function));
  Enclosure slopes{kInfinity, -kInfinity};
  for (const LinearPiece& piece : activation.pieces_over(x)) slopes = slopes.hull(Enclosure::at(piece.line.slope));
  return slopes;
}

}  // namespace lpcheck
