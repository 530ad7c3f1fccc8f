// A pinhole camera over flat ground. Each scan line meets the ground at one distance ahead, so the road is looked up
// once for the line, and is taken as straight where it crosses. A marking's share of a pixel is computed across the
// line and sampled down it, which keeps thin lines visible in a small image.
#include "lib/env/camera.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace lpcheck {
namespace {

constexpr double kCameraHeight = 2;
/// The image's sides, for a focal length of 1. They are in the ratio of the paper's 200×320.
constexpr double kViewHeight = 1;
constexpr double kViewWidth = 1.6;
constexpr double kShareOfSky = 0.2;
constexpr std::size_t kLeastScanLines = 48;
constexpr double kLineWidth = 0.2;
constexpr double kShoulder = 0.4;

Colour mixed(const Colour& from, const Colour& to, double share) {
  return {from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share,
          from[2] + (to[2] - from[2]) * share};
}

/// From -1 to 1, and constant in each unit square.
double speckle(double x, double y, std::uint32_t pattern) {
  constexpr double kFarFromZero = 1 << 20;  // so that truncation rounds down
  std::uint32_t bits = static_cast<std::uint32_t>(x + kFarFromZero) * 0x9E3779B1U ^
                       static_cast<std::uint32_t>(y + kFarFromZero) * 0x85EBCA6BU ^ pattern;
  bits = (bits ^ bits >> 15U) * 0xC2B2AE35U;
  return (bits >> 8U) * 0x1p-23 - 1;
}

/// Where the centre line passes a scan line.
struct Crossing {
  double distance;
  double left;   ///< of the camera's axis
  double angle;  ///< to the camera's axis
};

class Painter {
 public:
  Painter(const Road& road, const Scenery& scenery, const Pose& car, double distance) : scenery_(scenery), car_(car) {
    for (int metres = 0; metres < Road::kSight; ++metres) {
      const Pose pose = road.pose(distance + metres);
      const Place seen = car.local(pose.place);
      if (!ahead_.empty() && seen.x <= ahead_.back().first) break;
      ahead_.push_back({seen.x, {distance + metres, seen.y, pose.heading - car.heading}});
    }
  }

  /// Adds a scan line, `below` the horizon on the image plane, to a row of pixels.
  void add_line(double below, std::span<Colour> row) const {
    const auto add = [&](std::size_t column, const Colour& colour) {
      for (std::size_t c = 0; c < colour.size(); ++c) row[column][c] += colour[c];
    };
    const Colour haze = mixed(scenery_.sky, {0.85, 0.85, 0.85}, 0.6);
    if (below <= 0) {
      for (std::size_t column = 0; column < row.size(); ++column)
        add(column, mixed(haze, scenery_.sky, -below / (kShareOfSky * kViewHeight)));
      return;
    }
    const double ahead = kCameraHeight / below;
    const double pixel = ahead * kViewWidth / static_cast<double>(row.size());
    const double haze_share = ahead * ahead / (ahead * ahead + scenery_.visibility * scenery_.visibility);
    const std::optional<Crossing> crossing = crossing_at(ahead);
    const double cosine = crossing ? std::cos(crossing->angle) : 0;
    const double sine = crossing ? std::sin(crossing->angle) : 0;
    const Place middle = car_.global({ahead, 0});
    const Place leftward = Pose{{}, car_.heading}.global({0, 1});
    for (std::size_t column = 0; column < row.size(); ++column) {
      const double left = (static_cast<double>(row.size() - 1) / 2 - static_cast<double>(column)) * pixel;
      const double aside = crossing ? left - crossing->left : 0;
      Colour colour = crossing ? surface(crossing->distance + aside * sine, aside * cosine, pixel * std::abs(cosine))
                               : scenery_.verge;
      const double brightness = texture({middle.x + left * leftward.x, middle.y + left * leftward.y}, pixel);
      for (double& channel : colour) channel *= brightness;
      add(column, mixed(colour, haze, haze_share));
    }
  }

 private:
  /// Nothing where the road has turned aside, or is out of sight.
  [[nodiscard]] std::optional<Crossing> crossing_at(double ahead) const {
    const auto far = std::ranges::lower_bound(ahead_, ahead, {}, &std::pair<double, Crossing>::first);
    if (far == ahead_.begin() || far == ahead_.end()) return std::nullopt;
    const auto& [near_ahead, near] = *std::prev(far);
    const double share = (ahead - near_ahead) / (far->first - near_ahead);
    return Crossing{std::lerp(near.distance, far->second.distance, share),
                    std::lerp(near.left, far->second.left, share), std::lerp(near.angle, far->second.angle, share)};
  }

  /// Our lane is the right one of two, with a dashed line between them. The pixel is `breadth` wide across the road.
  [[nodiscard]] Colour surface(double distance, double offset, double breadth) const {
    constexpr double kRight = -Road::kLaneWidth / 2;
    constexpr double kLeft = kRight + 2 * Road::kLaneWidth;
    const auto covered = [&](double low, double high) {
      const double length = std::min(high, offset + breadth / 2) - std::max(low, offset - breadth / 2);
      return length > 0 ? length / breadth : 0;
    };
    const auto line = [&](double at) { return covered(at - kLineWidth / 2, at + kLineWidth / 2); };
    const double paved = covered(kRight - kShoulder, kLeft + kShoulder);
    if (paved == 0) return scenery_.verge;
    double painted = line(kRight) + line(kLeft);
    if (const double dash = line(-kRight); dash > 0 && std::abs(std::remainder(distance, Road::kDashPeriod)) < 1.5)
      painted += dash;
    return mixed(mixed(scenery_.verge, scenery_.asphalt, paved), scenery_.paint, painted);
  }

  /// Grain of two sizes, each fading once a pixel is wider, and patches of shadow.
  [[nodiscard]] double texture(Place place, double pixel) const {
    const auto grain = [&](double size) {
      return speckle(place.x / size, place.y / size, scenery_.pattern) * size / (size + pixel);
    };
    const bool shadowed = speckle((place.x + place.y) / 7, (place.x - place.y) / 7, ~scenery_.pattern) > 0.6;
    return (1 + scenery_.roughness * (grain(0.125) + grain(1) / 2)) * (shadowed ? 1 - scenery_.shade : 1);
  }

  const Scenery& scenery_;
  Pose car_;
  /// The centre line at each metre, by how far ahead of the camera it is.
  std::vector<std::pair<double, Crossing>> ahead_;
};

}  // namespace

Scenery::Scenery(Random& random) {
  const auto between = [&](const Colour& from, const Colour& to) { return mixed(from, to, random.uniform()); };
  sky = between({0.35, 0.55, 0.95}, {0.7, 0.7, 0.75});
  verge = between({0.15, 0.42, 0.12}, {0.62, 0.53, 0.33});
  asphalt = between({0.17, 0.17, 0.19}, {0.48, 0.47, 0.46});
  paint = between({0.95, 0.95, 0.95}, {0.92, 0.8, 0.35});
  light = between({1.1, 0.97, 0.85}, {0.9, 1, 1.1});
  const double brightness = random.uniform(0.5, 1.15);
  for (double& channel : light) channel *= brightness;
  roughness = random.uniform(0.05, 0.3);
  shade = random.uniform(0, 0.4);
  visibility = random.uniform(40, 150);
  pattern = static_cast<std::uint32_t>(random.below(UINT32_MAX));
}

void Scenery::draw_unseen_light(Random& random) {
  const bool is_night = random.uniform() < 0.5;
  light = is_night ? Colour{1.2, 0.85, 0.45} : Colour{1, 1, 0.95};
  const double brightness = is_night ? random.uniform(0.15, 0.3) : random.uniform(1.6, 2);
  for (double& channel : light) channel *= brightness;
  shade = random.uniform(0.45, 0.65);
  visibility = random.uniform(15, 35);
}

void Scenery::draw_unseen_texture(Random& random) {
  verge = mixed({0.85, 0.87, 0.9}, {0.55, 0.25, 0.15}, random.uniform());
  asphalt = mixed({0.5, 0.5, 0.5}, {0.6, 0.56, 0.48}, random.uniform());
  paint = mixed(paint, asphalt, random.uniform(0.1, 0.4));
  roughness = random.uniform(0.35, 0.5);
}

std::vector<double> render_view(const Road& road, const Scenery& scenery, const Pose& car, double distance,
                                CameraSize size) {
  const Painter painter(road, scenery, car, distance);
  const std::size_t lines_per_row = (kLeastScanLines + size.height - 1) / size.height;
  const auto lines = static_cast<double>(size.height * lines_per_row);
  std::vector<double> image;
  image.reserve(size.values());
  std::vector<Colour> row;
  for (std::size_t y = 0; y < size.height; ++y) {
    row.assign(size.width, {});
    for (std::size_t line = y * lines_per_row; line < (y + 1) * lines_per_row; ++line)
      painter.add_line(((static_cast<double>(line) + 0.5) / lines - kShareOfSky) * kViewHeight, row);
    for (const Colour& sum : row) {
      for (std::size_t c = 0; c < sum.size(); ++c)
        image.push_back(
            pixel_value(pixel_level(2 * sum[c] * scenery.light[c] / static_cast<double>(lines_per_row) - 1)));
    }
  }
  return image;
}

}  // namespace lpcheck
