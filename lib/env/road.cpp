#include "lib/env/road.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {
namespace {

constexpr double kSampleSpacing = 0.5;

double draw_curvature(Random& random, double sharpest) {
  constexpr double kShareOfStraights = 0.2;
  return random.uniform() < kShareOfStraights ? 0 : random.uniform(-sharpest, sharpest);
}

}  // namespace

Place Pose::local(Place other) const {
  const double x = other.x - place.x;
  const double y = other.y - place.y;
  return {x * std::cos(heading) + y * std::sin(heading), y * std::cos(heading) - x * std::sin(heading)};
}

Place Pose::global(Place seen) const {
  return {place.x + seen.x * std::cos(heading) - seen.y * std::sin(heading),
          place.y + seen.x * std::sin(heading) + seen.y * std::cos(heading)};
}

Road::Road(Random& random, double sharpest) {
  const auto wanted = static_cast<std::size_t>((kLength + kSight) / kSampleSpacing) + 1;
  samples_.push_back({{}, draw_curvature(random, sharpest)});
  while (samples_.size() < wanted) {
    const double from = samples_.back().curvature;
    const double to = draw_curvature(random, sharpest);
    const auto count = static_cast<int>(random.uniform(20, 50) / kSampleSpacing);
    for (int i = 1; i <= count; ++i) {
      const double share = static_cast<double>(i) / count;
      const double curvature = std::lerp(from, to, share * share * (3 - 2 * share));
      const Sample last = samples_.back();
      const double turn = kSampleSpacing * (last.curvature + curvature) / 2;
      const Pose chord{last.pose.place, last.pose.heading + turn / 2};
      samples_.push_back({{chord.global({kSampleSpacing, 0}), last.pose.heading + turn}, curvature});
    }
  }
}

Road::Sample Road::at(double distance) const {
  const double place = std::clamp(distance / kSampleSpacing, 0.0, static_cast<double>(samples_.size() - 1));
  const std::size_t index = std::min(static_cast<std::size_t>(place), samples_.size() - 2);
  const auto between = [&](double a, double b) { return a + (b - a) * (place - static_cast<double>(index)); };
  const auto& [a, a_curvature] = samples_[index];
  const auto& [b, b_curvature] = samples_[index + 1];
  return {{{between(a.place.x, b.place.x), between(a.place.y, b.place.y)}, between(a.heading, b.heading)},
          between(a_curvature, b_curvature)};
}

Pose Road::pose(double distance) const { return at(distance).pose; }
double Road::curvature(double distance) const { return at(distance).curvature; }

double Road::distance_of(Place place, double nearby) const {
  // Each round multiplies the error by offset × curvature, which is under 0.1 on the road.
  for (int round = 0; round < 4; ++round) nearby += pose(nearby).local(place).x;
  return nearby;
}

}  // namespace lpcheck
