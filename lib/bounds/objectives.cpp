// What a bounder can say of sums of values, once it has bounded a box.
#include "lib/bounds/bounder.hpp"

namespace lpcheck {

Enclosure Bounder::range(std::span<const Weighted> sum) const {
  if (sum.size() == 1 && std::abs(sum.front().weight) == 1)
    return sum.front().weight > 0 ? range(sum.front().value) : -range(sum.front().value);
  Enclosure total;
  for (const auto [value, weight] : sum) {
    if (!range(value).is_bounded() || !Enclosure::at(weight).is_bounded()) return Enclosure::whole();
    total = total + Enclosure::at(weight).widened(0) * range(value);
  }
  return total;
}

std::optional<Plane> Bounder::plane_in(std::size_t lane) const {
  if (!substitution_ || !(substitution_->peak(lane) < kInfinity)) return std::nullopt;
  Plane plane;
  substitution_->read_plane(lane, plane);
  const bool is_usable =
      std::ranges::all_of(plane.slopes, [](double slope) { return std::abs(slope) <= kLargestValue; });
  return is_usable ? std::optional(std::move(plane)) : std::nullopt;
}

std::optional<Plane> Bounder::linear_upper_bound(std::span<const Weighted> sum, double sign) {
  return std::move(linear_upper_bounds(std::array{Objective{sum, sign}}).front());
}

std::vector<std::optional<Plane>> Bounder::linear_upper_bounds(std::span<const Objective> objectives) {
  std::vector<std::optional<Plane>> planes(objectives.size());
  if (!linear_ || !substitution_) return planes;
  for (std::size_t first = 0; first < objectives.size(); first += Substitution::kMostLanes) {
    const std::size_t count = std::min(Substitution::kMostLanes, objectives.size() - first);
    substitution_->run(bounds_, objectives.subspan(first, count));
    for (std::size_t lane = 0; lane < count; ++lane) planes[first + lane] = plane_in(lane);
  }
  return planes;
}

std::vector<std::optional<Plane>> Bounder::optimised_upper_bounds(std::span<const Objective> objectives,
                                                                  std::span<const double> levels) {
  constexpr int kSteps = 5;
  constexpr double kFirstStep = 0.5;
  constexpr double kDecay = 0.6;
  // A peak that is further from its level than this many of its last gain will not get there.
  constexpr double kPatience = 5;
  std::vector<std::optional<Plane>> planes(objectives.size());
  if (!linear_ || !substitution_) return planes;
  for (std::size_t first = 0; first < objectives.size(); first += kLaneBlock) {
    const std::size_t count = std::min(kLaneBlock, objectives.size() - first);
    std::array<double, kLaneBlock> lowest{};
    lowest.fill(kInfinity);
    double step = kFirstStep;
    for (int taken = 0;; ++taken) {
      substitution_->run_adjusted(bounds_, objectives.subspan(first, count), taken == 0);
      bool may_gain = false;
      for (std::size_t lane = 0; lane < count; ++lane) {
        const double gain = lowest[lane] - substitution_->peak(lane);
        if (gain > 0) {
          lowest[lane] = substitution_->peak(lane);
          planes[first + lane] = plane_in(lane);
        }
        const double excess = lowest[lane] - levels[first + lane];
        may_gain = may_gain || (excess >= 0 && excess < kPatience * std::abs(gain));
      }
      if (!may_gain || taken == kSteps) break;
      substitution_->adjust(bounds_, step);
      step *= kDecay;
    }
  }
  return planes;
}

/// At most one for each lane: those that have been halved least.
std::vector<ValueId> Bounder::divisible_sides(const IntervalBox& part) const {
  std::vector<ValueId> sides;
  sides.reserve(part.size());
  for (ValueId side = 0; side < part.size(); ++side) {
    // A side much narrower than this is lost in the rounding of any sum that it enters.
    if (part[side].width() > 64 * kRounding * part[side].magnitude() + 1e-40) sides.push_back(side);
  }
  if (sides.size() > Substitution::kMostLanes) {
    std::ranges::stable_sort(sides, std::greater(),
                             [&](ValueId side) { return part[side].width() / whole_[side].width(); });
    sides.resize(Substitution::kMostLanes);
  }
  return sides;
}

std::optional<std::size_t> Bounder::side_to_split(std::span<const Objective> open, const IntervalBox& part) {
  // Halving along a plane's own slope helps too, where several planes cross in the box or there is no error at all.
  constexpr double kWeightOfSlope = 0.02;
  const std::vector<ValueId> sides = divisible_sides(part);
  if (sides.empty()) return std::nullopt;
  std::array<double, Substitution::kMostLanes> scores{};
  if (!linear_ || !substitution_) {
    for (std::size_t i = 0; i < sides.size(); ++i) scores[i] = part[sides[i]].width() / whole_[sides[i]].width();
  } else {
    open = open.first(std::min(open.size(), Substitution::kMostLanes));
    substitution_->run(bounds_, open);
    std::array<double, Substitution::kMostLanes> weights{};
    for (std::size_t lane = 0; lane < open.size(); ++lane) {
      double span = 0;
      for (const ValueId side : sides) span += std::abs(substitution_->slope(lane, side)) * box_[side].width();
      // An objective counts for less as it narrows, or a state on a threshold would have its side halved for ever.
      weights[lane] = open.size() > 1 && span > 0 && span <= kLargestValue ? 1 / std::sqrt(span) : 1;
      for (std::size_t i = 0; i < sides.size(); ++i) {
        scores[i] +=
            kWeightOfSlope * weights[lane] * std::abs(substitution_->slope(lane, sides[i])) * box_[sides[i]].width();
      }
    }
    substitution_->blame_sides(bounds_, std::span(weights).first(open.size()), sides, scores);
    for (std::size_t i = 0; i < sides.size(); ++i) scores[i] *= part[sides[i]].width() / box_[sides[i]].width();
  }
  std::optional<std::size_t> best;
  double best_score = 0;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    // A score that overflowed says only that the side matters.
    const double score = scores[i] < kInfinity ? scores[i] : part[sides[i]].width() / whole_[sides[i]].width();
    if (score <= best_score) continue;
    best = sides[i];
    best_score = score;
  }
  return best;
}

}  // namespace lpcheck
