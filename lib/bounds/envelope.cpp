#include "lib/bounds/envelope.hpp"

#include <array>

namespace lpcheck {
namespace {

/// Joining the lower ends of the heights gives a path below the function, and joining the upper ends one above it. A
/// line that passes all the corners therefore passes the function everywhere.
struct Corner {
  double place;
  Enclosure height;
};

constexpr std::size_t kMostEdges = 8;

struct Outline {
  std::array<Corner, kMostEdges + 1> corners;
  std::size_t count = 0;

  void add(const Corner& corner) { corners[count++] = corner; }
  [[nodiscard]] std::span<const Corner> all() const { return std::span(corners).first(count); }
};

Outline outline_of(std::span<const LinearPiece> pieces, Enclosure x) {
  Outline outline;
  outline.add({x.low, pieces.front().at(x.low)});
  for (const LinearPiece& piece : pieces.subspan(1)) outline.add({piece.start, piece.at(piece.start)});
  outline.add({x.high, pieces.back().at(x.high)});
  return outline;
}

/// Over a width w, a function strays from its chord by at most |f''| w² / 8, and only to the side that the sign of f''
/// allows. Nothing if its second derivative has no bound.
std::optional<Outline> outline_of(const SmoothFunction& function, const Corner& first, const Corner& last,
                                  Enclosure values) {
  constexpr double kSegmentWidth = 0.5;
  const double whole_width = last.place - first.place;
  const int segments = static_cast<int>(std::clamp(std::ceil(whole_width / kSegmentWidth), 1.0, double{kMostEdges}));
  Outline outline;
  outline.add(first);
  Corner left = first;
  for (int i = 1; i <= segments; ++i) {
    Corner right = last;
    if (i < segments) {
      right.place = std::clamp(first.place + whole_width * i / segments, left.place, last.place);
      right.height = function.at(right.place);
    }
    const Enclosure segment{left.place, right.place};
    const Enclosure bend = function.second_derivative(
        segment, segments == 1 ? values : function.image(segment, left.height.hull(right.height)));
    if (!bend.is_bounded()) return std::nullopt;
    const double width = round_up(segment.width());
    const double eighth_of_square = round_up(round_up(width * width) / 8);
    const Enclosure sag{round_down(std::min(-bend.high, 0.0) * eighth_of_square),
                        round_up(std::max(-bend.low, 0.0) * eighth_of_square)};
    Enclosure& shared = outline.corners[outline.count - 1].height;
    shared = shared.hull(left.height + sag);
    outline.add({right.place, right.height + sag});
    left = right;
  }
  return outline;
}

/// One side of an outline, mirrored if need be so that its lines are upper bounds.
class UpperSide {
 public:
  UpperSide(const Outline& outline, double sign) : corners_(outline.all()), sign_(sign) {}

  /// The slope of the chord that is highest at a place, which is an edge of the corners' convex hull.
  [[nodiscard]] double slope_at(double place) const {
    double best_height = -kInfinity;
    double best_slope = 0;
    for (std::size_t left = 0; left < corners_.size() && corners_[left].place <= place; ++left) {
      for (std::size_t right = corners_.size() - 1; right > left && corners_[right].place >= place; --right) {
        const double slope = (height(right) - height(left)) / (corners_[right].place - corners_[left].place);
        const double reached = height(left) + slope * (place - corners_[left].place);
        if (!(reached > best_height && std::abs(slope) <= kLargestValue)) continue;
        best_height = reached;
        best_slope = slope;
      }
    }
    return best_slope;
  }

  /// The line of this slope that rests on the corners, mirrored back.
  [[nodiscard]] Line resting(double slope) const {
    double offset = -kInfinity;
    for (std::size_t i = 0; i < corners_.size(); ++i)
      offset = std::max(offset, round_up(height(i) - round_down(slope * corners_[i].place)));
    return {sign_ * slope, sign_ * offset};
  }

  /// The closest line, and that along whichever end of the hull differs more from it.
  [[nodiscard]] std::pair<Line, Line> lines(Enclosure x) const {
    constexpr double kNearEnd = 1.0 / 64;
    const double slope = slope_at(x.middle());
    const Line closest = resting(slope);
    if (corners_.size() == 2) return {closest, closest};
    const double first = slope_at(x.low + kNearEnd * x.width());
    const double last = slope_at(x.high - kNearEnd * x.width());
    const double other = first - slope > slope - last ? first : last;
    return {closest, other == slope ? closest : resting(other)};
  }

 private:
  [[nodiscard]] double height(std::size_t i) const {
    return sign_ > 0 ? corners_[i].height.high : -corners_[i].height.low;
  }

  std::span<const Corner> corners_;
  double sign_;
};

Envelope around(const Outline& corners, Enclosure x, Enclosure values) {
  const auto [lower, other_lower] = UpperSide(corners, -1).lines(x);
  const auto [upper, other_upper] = UpperSide(corners, 1).lines(x);
  return {values, {lower, upper}, {other_lower, other_upper}};
}

/// The same for one kink, without the search: the chord on one side of it, and on the other the two pieces themselves.
Envelope around_kink(std::span<const LinearPiece> pieces, Enclosure x, Enclosure values) {
  const Outline outline = outline_of(pieces, x);
  const double sign = pieces[1].line.slope > pieces[0].line.slope ? 1 : -1;
  const double rise = outline.corners[2].height.low - outline.corners[0].height.low;
  const Line chord = UpperSide(outline, sign).resting(sign * rise / x.width());
  const UpperSide kinked(outline, -sign);
  const std::size_t longer = pieces[1].start < x.middle() ? 1 : 0;
  const Line closest = kinked.resting(-sign * pieces[longer].line.slope);
  const Line other = kinked.resting(-sign * pieces[1 - longer].line.slope);
  return sign > 0 ? Envelope{values, {closest, chord}, {other, chord}}
                  : Envelope{values, {chord, closest}, {chord, other}};
}

Envelope flat_envelope(Enclosure values) { return {values, Relaxation::flat(values), Relaxation::flat(values)}; }

Envelope smooth_envelope(const SmoothFunction& function, Enclosure x) {
  const Corner first{x.low, function.at(x.low)};
  const Corner last = x.low == x.high ? first : Corner{x.high, function.at(x.high)};
  if (!first.height.is_bounded() || !last.height.is_bounded()) return {Enclosure::undefined()};
  const Enclosure values = function.image(x, first.height.hull(last.height));
  if (!values.is_bounded()) return {Enclosure::undefined()};
  const std::optional<Outline> corners = x.low == x.high ? std::nullopt : outline_of(function, first, last, values);
  if (!corners) return flat_envelope(values);

  // Over a wide range the outline is coarse, and a level line may be closer.
  Envelope envelope = around(*corners, x, values);
  const auto at_middle = [&](Line line) { return line.slope * x.middle() + line.offset; };
  if (!(at_middle(envelope.closest.lower) > values.low)) envelope.closest.lower = {0, values.low};
  if (!(at_middle(envelope.closest.upper) < values.high)) envelope.closest.upper = {0, values.high};
  return envelope;
}

}  // namespace

Envelope envelope_of(const Activation& activation, Enclosure x) {
  if (const SmoothFunction* smooth = activation.smooth()) return smooth_envelope(*smooth, x);
  const std::span<const LinearPiece> pieces = activation.pieces_over(x);
  const Enclosure values = activation.image(x);
  if (pieces.size() > kMostEdges) return flat_envelope(values);
  if (pieces.size() == 2) return around_kink(pieces, x, values);
  if (pieces.size() > 2) return around(outline_of(pieces, x), x, values);
  const Relaxation exact{pieces.front().line, pieces.front().line};
  return {values, exact, exact};
}

}  // namespace lpcheck
