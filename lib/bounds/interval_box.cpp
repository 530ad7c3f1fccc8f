#include "lib/bounds/interval_box.hpp"

#include <utility>

#include "lib/support/random.hpp"

namespace lpcheck {

std::array<IntervalBox, 2> halves_of(IntervalBox box, std::size_t side) {
  IntervalBox upper = box;
  box[side].high = upper[side].low = box[side].middle();
  return {std::move(box), std::move(upper)};
}

bool is_inside(std::span<const double> state, const IntervalBox& box) {
  return std::ranges::equal(state, box, [](double x, Enclosure side) { return side.low <= x && x <= side.high; });
}

std::vector<double> centre_of(const IntervalBox& box) {
  std::vector<double> state(box.size());
  std::ranges::transform(box, state.begin(), &Enclosure::middle);
  return state;
}

IntervalBox box_at(std::span<const double> state) {
  IntervalBox box(state.size());
  std::ranges::transform(state, box.begin(), Enclosure::at);
  return box;
}

std::vector<double> random_state(const IntervalBox& box, Random& random, double overshoot) {
  std::vector<double> state;
  state.reserve(box.size());
  for (const Enclosure side : box)
    state.push_back(
        std::clamp(side.low + side.width() * random.uniform(-overshoot, 1 + overshoot), side.low, side.high));
  return state;
}

}  // namespace lpcheck
