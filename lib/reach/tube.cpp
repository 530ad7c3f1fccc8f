#include "lib/reach/tube.hpp"

namespace lpcheck::reach {
namespace {

void grow_to_hold(IntervalBox& box, std::span<const Enclosure> ranges) {
  box.resize(std::max(box.size(), ranges.size()), {kInfinity, -kInfinity});
  for (std::size_t i = 0; i < ranges.size(); ++i)
    box[i] = box[i].hull(ranges[i].is_defined() ? ranges[i] : Enclosure::whole());
}

}  // namespace

void Tube::include(double first, double last, std::span<const Enclosure> ranges) {
  // Times that are meant to be on the edge between two slices are rounded.
  constexpr double kEdge = 1e-9;
  const auto begin = static_cast<std::size_t>(first / width + kEdge);
  const std::size_t end = std::max(begin + 1, static_cast<std::size_t>(std::ceil(last / width - kEdge)));
  slices.resize(std::max(slices.size(), end));
  for (std::size_t i = begin; i < end; ++i) grow_to_hold(slices[i], ranges);
}

void Tube::include(const Tube& other) {
  width = other.width;
  slices.resize(std::max(slices.size(), other.slices.size()));
  for (std::size_t i = 0; i < other.slices.size(); ++i) grow_to_hold(slices[i], other.slices[i]);
}

IntervalBox Tube::hull() const {
  IntervalBox all;
  for (const IntervalBox& slice : slices) grow_to_hold(all, slice);
  return all;
}

}  // namespace lpcheck::reach
