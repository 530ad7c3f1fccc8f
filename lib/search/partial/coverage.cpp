#include "lib/search/partial/coverage.hpp"

namespace lpcheck {
namespace {

double share_of_enclosure(const StateBox& box, const IntervalBox& part) {
  double volume = 1;
  for (std::size_t i = 0; i < part.size(); ++i) {
    if (!box.is_fixed(i)) volume *= part[i].width() / box.enclosure()[i].width();
  }
  return volume;
}

void include(IntervalBox& hull, const IntervalBox& part) {
  if (hull.empty()) hull = part;
  std::ranges::transform(hull, part, hull.begin(), &Enclosure::hull);
}

/// Some parts, and the best way to deal them into two groups.
struct Group {
  std::span<IntervalBox> parts;
  IntervalBox hull;
  /// The volume that is saved by parting those whose middle lies below `level` on `side` from the others.
  double saving = 0;
  std::size_t side = 0;
  double level = 0;

  Group(const StateBox& box, std::span<IntervalBox> members) : parts(members) {
    constexpr std::size_t kMostWork = 50'000'000;
    for (const IntervalBox& part : parts) include(hull, part);
    const std::size_t sides_tried = std::min(hull.size(), kMostWork / (3 * parts.size() * hull.size() + 1));
    for (std::size_t tried = 0; tried < sides_tried; ++tried) {
      for (const double share : {0.5, 0.25, 0.75})
        try_parting(box, tried, hull[tried].low + share * hull[tried].width());
    }
  }

  void try_parting(const StateBox& box, std::size_t at_side, double at_level) {
    std::array<IntervalBox, 2> hulls;
    for (const IntervalBox& part : parts) include(hulls.at(part[at_side].middle() < at_level ? 0 : 1), part);
    if (hulls[0].empty() || hulls[1].empty()) return;
    const double saved =
        share_of_enclosure(box, hull) - share_of_enclosure(box, hulls[0]) - share_of_enclosure(box, hulls[1]);
    if (saved <= std::max(saving, 0.01 * share_of_enclosure(box, hull))) return;
    saving = saved;
    side = at_side;
    level = at_level;
  }
};

}  // namespace

double share_outside(const StateBox& box, std::span<const IntervalBox> parts) {
  if (parts.empty()) return 1;
  double inside = 0;
  for (const IntervalBox& part : parts) inside += share_of_enclosure(box, part);
  const auto roundings = static_cast<double>(parts.size() + 4 * box.enclosure().size() + 4);
  const double outside = round_down(1 - round_up(inside * box.inflation() * (1 + roundings * kRounding)));
  return outside > 0 ? outside : 0;
}

std::vector<IntervalBox> covering_boxes(const StateBox& box, std::vector<IntervalBox> parts, std::size_t count) {
  if (parts.empty()) return {};
  std::vector<Group> groups{Group(box, parts)};
  while (groups.size() < count) {
    Group& best = *std::ranges::max_element(groups, {}, &Group::saving);
    if (best.saving == 0) break;
    const auto is_below = [&](const IntervalBox& part) { return part[best.side].middle() < best.level; };
    const std::span<IntervalBox> above = std::ranges::partition(best.parts, is_below);
    best = Group(box, best.parts.first(best.parts.size() - above.size()));
    groups.emplace_back(box, above);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [&](const Group& group) { return share_of_enclosure(box, group.hull); });
  std::vector<IntervalBox> hulls;
  for (Group& group : groups) hulls.push_back(std::move(group.hull));
  return hulls;
}

}  // namespace lpcheck
