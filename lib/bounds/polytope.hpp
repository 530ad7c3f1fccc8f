#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "lib/bounds/plane.hpp"

namespace lpcheck {

/// The states at which a plane is below a level.
struct HalfSpace {
  std::shared_ptr<const Plane> plane;
  double level = 0;
};

/// A convex part of a box of few dimensions. Rounding only ever makes it a little smaller than it should be. One thread
/// at a time may use it and the parts cut from it.
class Polytope {
 public:
  static constexpr std::size_t kMostDimensions = 5;
  /// The sides that are wider than rounding.
  static std::size_t dimensions_of(const IntervalBox& box);

  /// The whole box, which has at most kMostDimensions. Once so many cuts have been tried on it and its parts, every
  /// further one leaves nothing.
  Polytope(const IntervalBox& box, std::size_t most_cuts);

  [[nodiscard]] bool empty() const { return vertices_.empty(); }
  void clear() { vertices_.clear(); }
  /// Keeps what lies in the half-space.
  void cut(const HalfSpace& half_space);
  /// At most its share of the box.
  [[nodiscard]] double share() const;

 private:
  /// In units of the box's sides, from its lowest corner.
  using Coordinates = std::array<double, kMostDimensions>;
  struct Vertex {
    Coordinates place{};
    /// No coordinate is further than this from the true one.
    double error = 0;
    /// A bit for each facet that it lies on. There are as many as there are dimensions.
    std::uint64_t facets = 0;
  };
  struct Frame {
    IntervalBox box;
    std::size_t dimensions = 0;
    std::size_t cuts_left = 0;
  };
  struct Height {
    double value = 0;
    double error = 0;
  };
  class Triangulation;

  [[nodiscard]] std::vector<Height> heights_above(const HalfSpace& half_space) const;

  std::shared_ptr<Frame> frame_;
  std::vector<Vertex> vertices_;
  std::size_t facet_count_ = 0;
};

}  // namespace lpcheck
