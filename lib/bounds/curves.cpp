// A smooth function strays from its chord over a width w by at most |f''| w² / 8, and only to the side that the sign of
// f'' allows. That one fact relaxes every smooth curve, with no root to find and no case of convexity to get wrong.
#include "lib/bounds/curves.hpp"

#include <numbers>

namespace lpcheck {
namespace {

using Kind = Curve::Kind;

/// The relative error allowed to the C library: 64 units in the last place. glibc lists at most 3 for these functions.
constexpr double kLibraryError = 0x1p-46;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double nearly(Kind kind, double x) {
  switch (kind) {
    case Kind::kTanh: return std::tanh(x);
    case Kind::kSigmoid: return logistic(x);
    case Kind::kSilu: return x * logistic(x);
    case Kind::kSoftplus: return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    case Kind::kExp: return std::exp(x);
    case Kind::kLog: return std::log(x);
    case Kind::kSqrt: return std::sqrt(x);
    case Kind::kSquare: return x * x;
    case Kind::kReciprocal: return 1 / x;
    case Kind::kSin: return std::sin(x);
    case Kind::kCos: return std::cos(x);
    case Kind::kErf: return std::erf(x);
    default: return std::numeric_limits<double>::quiet_NaN();
  }
}

Enclosure value_at(Kind kind, double x) {
  const double value = nearly(kind, x);
  return Enclosure::at(value).widened(std::abs(value) * kLibraryError);
}

/// Whether `x` may hold the angle, give or take whole turns.
bool may_reach(Enclosure x, double angle) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const double slack = (1 + x.magnitude()) * 1e-12;
  return std::ceil((x.low - angle) / kTurn - slack) <= (x.high - angle) / kTurn + slack;
}

/// `ends` holds the function's values at both ends of `x`.
Enclosure image_from_ends(Kind kind, Enclosure x, Enclosure ends) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  switch (kind) {
    case Kind::kTanh:
    case Kind::kErf: return ends.within({-1, 1});
    case Kind::kSigmoid: return ends.within({0, 1});
    case Kind::kSoftplus:
    case Kind::kExp:
    case Kind::kSqrt: return ends.within({0, kFar});
    case Kind::kSquare: return {x.low <= 0 && x.high >= 0 ? 0 : std::max(ends.low, 0.0), ends.high};
    case Kind::kSilu:
      // Its only turning point is a minimum of -0.278464542761074 at -1.278464542761074.
      return x.low <= -1.27846 && x.high >= -1.27847 ? ends.hull(Enclosure::at(-0.27846454276108)) : ends;
    case Kind::kSin:
    case Kind::kCos: {
      const double peak = kind == Kind::kSin ? std::numbers::pi / 2 : 0;
      return Enclosure{may_reach(x, peak + std::numbers::pi) ? -1 : ends.low, may_reach(x, peak) ? 1 : ends.high}
          .within({-1, 1});
    }
    default: return ends;
  }
}

Enclosure second_derivative(Kind kind, Enclosure x, Enclosure y) {
  // Nearer to their poles, the powers below would overflow.
  constexpr double kNearPole = 1e-50;
  const auto of = [](Kind other, Enclosure argument) { return Curve{other}.image(argument); };
  switch (kind) {
    case Kind::kTanh: return -2 * y * (1 - of(Kind::kSquare, y));
    case Kind::kSigmoid: return y * (1 - y) * (1 - 2 * y);
    case Kind::kSilu: {
      const Enclosure s = of(Kind::kSigmoid, x);
      return s * (1 - s) * (2 - x * (2 * s - Enclosure::at(1)));
    }
    case Kind::kSoftplus: {
      const Enclosure s = of(Kind::kSigmoid, x);
      return s * (1 - s);
    }
    case Kind::kExp: return y;
    case Kind::kLog: return x.low < kNearPole ? Enclosure::whole() : -of(Kind::kSquare, of(Kind::kReciprocal, x));
    case Kind::kSqrt: return x.low < kNearPole ? Enclosure::whole() : -0.25 * of(Kind::kReciprocal, x * y);
    case Kind::kSquare: return Enclosure::at(2);
    case Kind::kReciprocal: return 2 * y * y * y;
    case Kind::kSin:
    case Kind::kCos: return -y;
    case Kind::kErf:
      return Enclosure::at(-4 * std::numbers::inv_sqrtpi).widened(0) * x * of(Kind::kExp, -of(Kind::kSquare, x));
    default: return Enclosure::whole();
  }
}

Relaxation relax_smooth(Kind kind, Enclosure x, Enclosure values) {
  constexpr double kPieceWidth = 0.5;
  constexpr double kMostPieces = 8;
  const Enclosure last = value_at(kind, x.high);
  Enclosure left = value_at(kind, x.low);
  const double slope = (last.middle() - left.middle()) / x.width();
  if (!(std::abs(slope) <= kLargestValue)) return Relaxation::flat(values);

  const int pieces = static_cast<int>(std::clamp(std::ceil(x.width() / kPieceWidth), 1.0, kMostPieces));
  Enclosure offsets = left - slope * Enclosure::at(x.low);
  double start = x.low;
  for (int piece = 1; piece <= pieces; ++piece) {
    const double end = piece == pieces ? x.high : std::clamp(x.low + x.width() * piece / pieces, start, x.high);
    const Enclosure right = piece == pieces ? last : value_at(kind, end);
    const Enclosure part{start, end};
    const Enclosure bend = second_derivative(kind, part, image_from_ends(kind, part, left.hull(right)));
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

/// Above, the chord. Below, whichever of the two straight parts is the longer, as in CROWN.
Relaxation relax_at_least(Enclosure x, double limit) {
  const Line constant{0, limit};
  const Line identity{1, 0};
  if (x.high <= limit) return {constant, constant};
  if (x.low >= limit) return {identity, identity};
  const double slope = std::clamp((x.high - limit) / x.width(), 0.0, 1.0);
  const double offset =
      std::max((limit - slope * Enclosure::at(x.low)).high, (x.high - slope * Enclosure::at(x.high)).high);
  return {slope > 0.5 ? identity : constant, {slope, offset}};
}

}  // namespace

Enclosure Curve::image(Enclosure x) const {
  if (kind == Kind::kAtLeast) return {std::max(x.low, limit), std::max(x.high, limit)};
  if (kind == Kind::kAtMost) return {std::min(x.low, limit), std::min(x.high, limit)};
  const bool undefined = (kind == Kind::kLog && x.low <= 0) || (kind == Kind::kSqrt && x.low < 0) ||
                         (kind == Kind::kReciprocal && x.low <= 0 && x.high >= 0);
  const Enclosure first = value_at(kind, x.low);
  const Enclosure last = value_at(kind, x.high);
  if (undefined || !first.is_bounded() || !last.is_bounded()) return Enclosure::whole();
  return image_from_ends(kind, x, first.hull(last));
}

Relaxation Curve::relaxed(Enclosure x, Enclosure values) const {
  if (kind == Kind::kAtLeast) return relax_at_least(x, limit);
  if (kind != Kind::kAtMost) return relax_smooth(kind, x, values);
  // min(x, c) = -max(-x, -c)
  const auto [lower, upper] = relax_at_least(-x, -limit);
  return {{upper.slope, -upper.offset}, {lower.slope, -lower.offset}};
}

}  // namespace lpcheck
