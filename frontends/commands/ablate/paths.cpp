#include "frontends/commands/ablate/paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontends/report/escaping.hpp"
#include "frontends/report/layout.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// At true scale a lane would be thinner than the line that is drawn in it.
constexpr double kSidewaysZoom = 8;
constexpr double kPanelWidth = 320;
constexpr double kPanelTitle = 44;
constexpr double kHeading = 56;
constexpr std::size_t kPanelsAcross = 3;

/// The nearest point of a line that goes on straight beyond its ends.
Place nearest_on(const std::vector<Place>& line, Place point) {
  const auto gap = [&](Place other) { return std::hypot(other.x - point.x, other.y - point.y); };
  const auto corner = static_cast<std::size_t>(std::ranges::min_element(line, {}, gap) - line.begin());
  const auto foot = [&](std::size_t segment) {
    const Place from = line[segment];
    const Place along{line[segment + 1].x - from.x, line[segment + 1].y - from.y};
    const double share =
        ((point.x - from.x) * along.x + (point.y - from.y) * along.y) / (along.x * along.x + along.y * along.y);
    return std::pair(Place{from.x + share * along.x, from.y + share * along.y}, share);
  };
  const auto [after, share] = foot(std::min(corner, line.size() - 2));
  return share >= 0 || corner == 0 ? after : foot(corner - 1).first;
}

/// Fits a route into a panel, running from left to right.
class PanelView {
 public:
  explicit PanelView(const Route& route) : route_(route) {
    const Place span{route.centre.back().x - route.centre.front().x, route.centre.back().y - route.centre.front().y};
    turn_ = std::atan2(span.y, span.x);
    std::vector<Place> points;
    for (const Place point : route.centre) points.push_back(turned(point));
    const auto [left, right] = std::ranges::minmax(points, {}, &Place::x);
    const auto [bottom, top] = std::ranges::minmax(points, {}, &Place::y);
    const double margin = 2 * kSidewaysZoom * route.leeway;
    corner_ = {left.x - margin, top.y + margin};
    scale_ = kPanelWidth / (right.x - left.x + 2 * margin);
    height_ = (top.y - bottom.y + 2 * margin) * scale_;
  }

  [[nodiscard]] double height() const { return height_; }
  [[nodiscard]] double lane_width() const { return 2 * kSidewaysZoom * route_.leeway * scale_; }
  [[nodiscard]] Place place(Place point) const {
    const Place foot = nearest_on(route_.centre, point);
    const Place shown = turned({std::lerp(foot.x, point.x, kSidewaysZoom), std::lerp(foot.y, point.y, kSidewaysZoom)});
    return {(shown.x - corner_.x) * scale_, kPanelTitle + (corner_.y - shown.y) * scale_};
  }
  [[nodiscard]] std::string places(const std::vector<Place>& points) const {
    std::string text;
    for (const Place point : points) {
      const auto [x, y] = place(point);
      text += fmt::format("{:.1f},{:.1f} ", x, y);
    }
    return text;
  }

 private:
  [[nodiscard]] Place turned(Place point) const {
    return {point.x * std::cos(turn_) + point.y * std::sin(turn_),
            point.y * std::cos(turn_) - point.x * std::sin(turn_)};
  }

  const Route& route_;
  double turn_ = 0;
  Place corner_;
  double scale_ = 1;
  double height_ = 0;
};

std::string path_panel(const PanelView& view, const std::string& title, const Estimate& mean,
                       const AblateResult::Path& path) {
  const char* colour = path.arrived ? "#0072b2" : "#c02626";
  const Place end = view.place(path.points.back());
  return fmt::format(
      R"(<text x="14" y="20" font-weight="bold">{}</text><text x="14" y="37" fill="#5b6675">{}</text>)"
      R"(<use href="#lane"/><polyline points="{}" fill="none" stroke="{}" stroke-width="1.6"/>)"
      R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"/>)",
      escape_markup(title),
      fmt::format("{}; mean return {}", path.arrived ? "arrives" : "leaves the lane", decimals(mean.value, 3)),
      view.places(path.points), colour, end.x, end.y, colour);
}

}  // namespace

std::string paths_svg(const AblateResult& result) {
  const PanelView view(result.route);
  std::vector<std::string> panels{path_panel(view, "intact", result.intact_return, result.intact_path)};
  for (const AblateResult::Ablation& ablation : result.ablations)
    panels.push_back(path_panel(view, "without " + abridge(ablation.neurons, 8), ablation.mean_return, ablation.path));

  const double panel_height = kPanelTitle + view.height();
  std::string drawing;
  double bottom = 0;
  for (std::size_t p = 0; p < panels.size(); ++p) {
    const std::size_t row = p / kPanelsAcross;
    const double top = kHeading + static_cast<double>(row) * panel_height;
    drawing += fmt::format("<g transform=\"translate({} {:.1f})\">{}</g>\n",
                           static_cast<double>(p % kPanelsAcross) * kPanelWidth, top, panels[p]);
    bottom = top + panel_height;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{:.0f}" font-family="sans-serif" font-size="13">
<defs><polyline id="lane" points="{}" fill="none" stroke="#d9dee5" stroke-width="{:.1f}"/></defs>
<rect width="100%" height="100%" fill="#fff"/>
<text x="14" y="22" font-size="16">{}: the first of {}, with neurons held at {}</text>
<text x="14" y="42" fill="#5b6675">From above, left to right. Grey is where the wheels stay in the lane. Sideways )"
      "distances are drawn {} times as large.</text>\n{}</svg>\n",
      kPanelsAcross * kPanelWidth, bottom, view.places(result.route.centre), view.lane_width(),
      escape_markup(result.binding.policy), counted(result.episodes, "episode"), result.at_mean ? "their mean" : "zero",
      kSidewaysZoom, drawing);
}

}  // namespace lpcheck
