#include "lib/search/partial/local_proof.hpp"

#include "lib/support/parallel.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck {
namespace {

/// Twelve round radii in each power of ten, from 1e-6 to 8.
std::vector<double> radii_to_try() {
  std::vector<double> radii;
  for (const double divisor : {1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1}) {
    for (const double digits : {10, 12, 15, 18, 22, 27, 33, 40, 48, 58, 70, 84}) radii.push_back(digits / divisor);
  }
  return radii;
}

}  // namespace

bool is_ruled_out(CaseBounder& bounder, std::vector<OpenBox> open, std::size_t extra_boxes, const Deadline& deadline) {
  for (std::size_t allowed = open.size() + extra_boxes; !open.empty(); --allowed) {
    if (allowed < open.size() || deadline.passed()) return false;
    OpenBox box = std::move(open.back());
    open.pop_back();
    if (!bounder.narrow(box)) continue;
    if (!box.side) return false;
    std::ranges::move(box.halves(), std::back_inserter(open));
  }
  return true;
}

std::vector<double> proved_radii(const Graph& graph, const Cases& cases, const IntervalBox& box,
                                 std::span<const std::vector<double>> centres, std::span<const double> spreads,
                                 const Deadline& deadline) {
  // A few seconds, for the seven radii that a bisection tries at each centre.
  constexpr double kWork = 2e10;
  const auto layers = std::make_shared<const Layers>(graph, cases.watched());
  const double affordable_boxes = kWork / std::max(layers->linear_work(), 1e6);
  const std::size_t count = std::min(centres.size(), static_cast<std::size_t>(std::max(affordable_boxes, 16.0)));
  // A small network can afford to halve the box a few times.
  const auto extra_boxes =
      static_cast<std::size_t>(std::clamp(affordable_boxes / static_cast<double>(count), 1.0, 64.0)) - 1;

  const std::vector<double> radii = radii_to_try();
  Pool<CaseBounder> bounders;
  std::vector<std::optional<double>> proved(count);
  parallel_for(count, [&](std::size_t turn) {
    // With a prime stride, the centres that have their turn before a deadline are spread out too.
    constexpr std::size_t kStride = 7919;
    const std::vector<double>& centre = centres[turn * kStride % count * centres.size() / count];
    const auto bounder = bounders.borrow(layers, cases, box);
    const auto is_proved = [&](double radius) {
      IntervalBox near = box;
      for (std::size_t i = 0; i < near.size(); ++i)
        near[i] = near[i].within(Enclosure::at(centre[i]).widened(round_up(round_up(radius) * spreads[i])));
      return is_ruled_out(*bounder, OpenBox::roots(near, cases), extra_boxes, deadline);
    };
    double best = 0;
    for (std::span<const double> left = radii; !left.empty();) {
      const std::size_t middle = left.size() / 2;
      const bool holds = is_proved(left[middle]);
      if (holds) best = left[middle];
      left = holds ? left.subspan(middle + 1) : left.first(middle);
    }
    if (!deadline.passed()) proved[turn] = best;
  });
  std::vector<double> finished;
  for (const std::optional<double>& radius : proved) {
    if (radius) finished.push_back(*radius);
  }
  return finished;
}

}  // namespace lpcheck
