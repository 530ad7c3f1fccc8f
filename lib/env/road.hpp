#pragma once

#include <vector>

#include "lib/env/environment.hpp"

namespace lpcheck {

/// A place on the ground and a direction, in radians anticlockwise from the x axis.
struct Pose {
  Place place;
  double heading = 0;

  /// Another point as seen from here: x ahead, y to the left.
  [[nodiscard]] Place local(Place other) const;
  [[nodiscard]] Place global(Place seen) const;
};

/// The centre line of a lane, whose curvature passes smoothly between seeded bends and straights. Lengths are in
/// metres; offsets, angles and curvatures are positive to the left.
class Road {
 public:
  static constexpr double kLength = 200;
  /// It goes on for this much more, so that the camera never sees its end.
  static constexpr double kSight = 60;
  static constexpr double kLaneWidth = 3.6;
  /// The greatest curvature of the roads that policies learn on.
  static constexpr double kSharpest = 0.04;
  /// From the middle of one dash of the line between the lanes to the next. One lies at distance 0.
  static constexpr double kDashPeriod = 6;

  explicit Road(Random& random, double sharpest = kSharpest);

  /// At a distance along it, which is kept within its ends.
  [[nodiscard]] Pose pose(double distance) const;
  [[nodiscard]] double curvature(double distance) const;
  /// The distance at which a point lies abeam, given a distance that is within a few metres of it.
  [[nodiscard]] double distance_of(Place place, double nearby) const;

 private:
  struct Sample {
    Pose pose;
    double curvature = 0;
  };
  [[nodiscard]] Sample at(double distance) const;

  std::vector<Sample> samples_;
};

}  // namespace lpcheck
