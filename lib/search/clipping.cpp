#include "lib/search/clipping.hpp"

namespace lpcheck {
namespace {

/// A plane less its level, over a box that is scaled to run from -1 to 1.
struct CentredPlane {
  double middle = 0;
  std::vector<double> rises;

  CentredPlane(const PlaneConstraint& condition, const IntervalBox& box)
      : middle(condition.plane->offset - condition.level), rises(condition.plane->slopes) {
    for (std::size_t i = 0; i < box.size(); ++i) {
      middle += rises[i] * box[i].middle();
      rises[i] *= box[i].width() / 2 / condition.unit;
    }
    middle /= condition.unit;
  }

  /// After moving a share of the way to another.
  [[nodiscard]] double peak_towards(const CentredPlane& other, double share) const {
    double peak = middle + share * (other.middle - middle);
    for (std::size_t i = 0; i < rises.size(); ++i) peak += std::abs(rises[i] + share * (other.rises[i] - rises[i]));
    return peak;
  }

  void move_towards(const CentredPlane& other, double share) {
    middle += share * (other.middle - middle);
    for (std::size_t i = 0; i < rises.size(); ++i) rises[i] += share * (other.rises[i] - rises[i]);
  }

  /// The peak is convex in the share, and bends only where a rise is zero. The share may go back as far as `least`.
  [[nodiscard]] double best_share_towards(const CentredPlane& other, double least) const {
    double best_share = 0;
    double lowest = peak_towards(other, 0);
    const auto consider = [&](double share) {
      if (!(share >= least && share <= 1)) return;
      if (const double peak = peak_towards(other, share); peak < lowest) {
        lowest = peak;
        best_share = share;
      }
    };
    consider(least);
    consider(1);
    for (std::size_t i = 0; i < rises.size(); ++i) consider(rises[i] / (rises[i] - other.rises[i]));
    return best_share;
  }
};

}  // namespace

bool clip(std::span<const PlaneConstraint> conditions, IntervalBox& box) {
  // One plane's cut lowers the peaks of the others.
  for (int sweep = conditions.size() > 1 ? 3 : 1; sweep > 0; --sweep) {
    for (const auto [plane, level, unit] : conditions) {
      const double peak = plane->peak(box);
      if (peak < level) return false;
      // A state can be only so far from the highest corner before the plane has fallen below the level.
      const double room = round_up(peak - level);
      for (std::size_t i = 0; i < box.size(); ++i) {
        const double slope = plane->slopes[i];
        if (!(room < std::abs(slope) * box[i].width())) continue;
        const double reach = round_up(room / std::abs(slope));
        if (slope > 0) {
          box[i].low = std::max(box[i].low, round_down(box[i].high - reach));
        } else {
          box[i].high = std::min(box[i].high, round_up(box[i].low + reach));
        }
      }
    }
  }
  return true;
}

std::vector<double> lowest_mix(std::span<const PlaneConstraint> conditions, const IntervalBox& box) {
  constexpr int kSweeps = 4;
  std::vector<CentredPlane> planes;
  planes.reserve(conditions.size());
  for (const PlaneConstraint& condition : conditions) planes.emplace_back(condition, box);
  const auto lowest =
      std::ranges::min_element(planes, {}, [](const CentredPlane& plane) { return plane.peak_towards(plane, 0); });
  CentredPlane mix = *lowest;
  std::vector<double> weights(planes.size());
  weights[static_cast<std::size_t>(lowest - planes.begin())] = 1;
  bool moved = true;
  for (int sweep = 0; sweep < kSweeps && moved; ++sweep) {
    moved = false;
    for (std::size_t k = 0; k < planes.size(); ++k) {
      if (weights[k] > 0.999) continue;
      const double share = mix.best_share_towards(planes[k], -weights[k] / (1 - weights[k]));
      if (std::abs(share) < 1e-9) continue;
      moved = true;
      mix.move_towards(planes[k], share);
      for (double& weight : weights) weight *= 1 - share;
      weights[k] += share;
    }
  }
  // A negative weight would turn a bound around, and the rounding of the bounds is reckoned for weights up to 1.
  double total = 0;
  for (std::size_t k = 0; k < planes.size(); ++k)
    total += weights[k] = weights[k] > 1e-12 ? weights[k] / conditions[k].unit : 0;
  for (double& weight : weights) weight = weight / total > 0 ? std::min(weight / total, 1.0) : 0;
  return weights;
}

}  // namespace lpcheck
