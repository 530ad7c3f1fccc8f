#include "lib/proof/function.hpp"

namespace lpcheck::proof {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double unit_curvature(double /*distance*/) { return 1; }
double logistic_slope_beyond(double distance) { return std::min(0.25, std::exp(-distance)); }

}  // namespace

std::optional<Function> Function::of(Operator op, std::span<const double> weights) {
  if (const auto pieces = operator_info(op).pieces) return Function(pieces(weights));
  switch (op) {
    case Operator::kTanh:
      return Function(Smooth{[](double x) { return std::tanh(x); },
                             [](double distance) { return std::min(0.77, 8 * std::exp(-2 * distance)); },
                             {-1, 1}});
    case Operator::kSigmoid:
      return Function(Smooth{logistic, [](double distance) { return std::min(0.1, std::exp(-distance)); }, {0, 1}});
    case Operator::kSoftplus:
      return Function(Smooth{[](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); },
                             logistic_slope_beyond,
                             {0, kUnbounded}});
    case Operator::kSilu:
      return Function(Smooth{[](double x) { return x * logistic(x); },
                             [](double distance) { return std::min(0.5, (2 + distance) * std::exp(-distance)); }});
    case Operator::kElu:
      return Function(Smooth{[](double x) { return x > 0 ? x : std::expm1(x); },
                             [](double distance) { return std::exp(-distance); },
                             {-1, kUnbounded}});
    case Operator::kSin: return Function(Smooth{[](double x) { return std::sin(x); }, unit_curvature, {-1, 1}});
    case Operator::kCos: return Function(Smooth{[](double x) { return std::cos(x); }, unit_curvature, {-1, 1}});
    default: return std::nullopt;
  }
}

void Function::knots_over(Range x, std::vector<Knot>& knots) const {
  knots.clear();
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    const double from = std::max(x.low, pieces_[i].start);
    const double to = i + 1 < pieces_.size() ? std::min(x.high, pieces_[i + 1].start) : x.high;
    if (from > to) continue;
    const auto [slope, offset] = pieces_[i].line;
    for (const double end : {from, to}) knots.push_back({end, slope * Range::at(end) + Range::at(offset)});
  }
  if (!smooth_) return;

  constexpr int kStretches = 16;
  // Hundreds of times the errors that the C library documents, and more than the rounding of the lines below.
  constexpr double kLibraryError = 1e-13;
  double from = x.low;
  for (int stretch = 1; stretch <= kStretches; ++stretch) {
    const double to = stretch == kStretches ? x.high : std::min(x.high, from + (x.high - x.low) / kStretches);
    // A function leaves its chord by at most its curvature times width² / 8.
    const double sag = 1.001 * smooth_->curvature(std::max({from, -to, 0.0})) * (to - from) * (to - from) / 8;
    for (const double end : {from, to}) {
      const double value = smooth_->value(end);
      const double error = sag + kLibraryError * (1 + std::abs(value));
      knots.push_back({end, Range::at(value) + Range{-error, error}});
    }
    from = to;
  }
}

Range Function::values_at(std::span<const Knot> knots) const {
  const Range hull{-offset_above(knots, -1, 0), offset_above(knots, 1, 0)};
  if (!smooth_) return hull;
  return {std::max(hull.low, smooth_->limits.low), std::min(hull.high, smooth_->limits.high)};
}

double offset_above(std::span<const Knot> knots, double sign, double slope) {
  double offset = -kUnbounded;
  for (const auto [x, y] : knots) offset = std::max(offset, sum_up(sign > 0 ? y.high : -y.low, product_up(-slope, x)));
  return offset;
}

double closest_slope(std::span<const Knot> knots, double sign) {
  const auto height = [&](const Knot& knot) { return sign > 0 ? knot.y.high : -knot.y.low; };
  const double middle = knots.front().x / 2 + knots.back().x / 2;
  double best_slope = 0;
  double lowest = kUnbounded;
  const auto consider = [&](const Knot& from, const Knot& to) {
    const double slope = (height(to) - height(from)) / (to.x - from.x);
    if (!Range::at(slope).is_moderate()) return;
    double in_middle = -kUnbounded;
    for (const Knot& knot : knots) in_middle = std::max(in_middle, height(knot) + slope * (middle - knot.x));
    if (in_middle >= lowest) return;
    lowest = in_middle;
    best_slope = slope;
  };
  consider(knots.front(), knots.back());
  for (std::size_t i = 0; i + 1 < knots.size(); i += 2) consider(knots[i], knots[i + 1]);
  return best_slope;
}

}  // namespace lpcheck::proof
