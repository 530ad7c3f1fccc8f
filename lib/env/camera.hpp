#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lib/env/road.hpp"

namespace lpcheck {

/// Red, green and blue from 0 to 1.
using Colour = std::array<double, 3>;

/// How one road looks: its surfaces, and the day's light.
struct Scenery {
  explicit Scenery(Random& random);

  /// Night under sodium lamps, or glare, with deeper shadows and thicker fog than the constructor ever draws.
  void draw_unseen_light(Random& random);
  /// Snow or red earth beside a rough, pale road with worn paint.
  void draw_unseen_texture(Random& random);

  Colour sky{};
  Colour verge{};
  Colour asphalt{};
  Colour paint{};
  Colour light{};
  double roughness = 0;   ///< the contrast of the ground's texture
  double shade = 0;       ///< how much light the shadows across the road take away
  double visibility = 0;  ///< the distance at which haze takes half
  std::uint32_t pattern = 0;
};

/// The view forward from a car that is `distance` along the road, as a camera's observation with 256 levels. The
/// field of view is the same at every size.
std::vector<double> render_view(const Road& road, const Scenery& scenery, const Pose& car, double distance,
                                CameraSize size);

}  // namespace lpcheck
