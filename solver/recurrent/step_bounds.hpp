#pragma once

#include "lib/bounds/bounder.hpp"
#include "lib/bounds/intervals.hpp"
#include "lib/network/composition.hpp"
#include "solver/recurrent/mixture.hpp"

namespace lpcheck::recurrent {

/// Sound ranges for some of a recurrent graph's values, a fixed number of steps after any memory in a box.
class StepBounds {
 public:
  StepBounds(const Graph& graph, std::span<const Slot> wanted, std::size_t steps = 1);
  StepBounds(const StepBounds&) = delete;
  StepBounds& operator=(const StepBounds&) = delete;

  /// In the order of the wanted values. One that may be undefined gets the whole line. The states of a small graph are
  /// taken in a few pieces.
  [[nodiscard]] IntervalBox over(const IntervalBox& states, const IntervalBox& memory);

 private:
  [[nodiscard]] std::vector<IntervalBox> pieces_of(const IntervalBox& states) const;
  void bound(const IntervalBox& inputs);
  [[nodiscard]] RoundedRange interval_of(const Element& element) const;
  [[nodiscard]] double drift_of(const Element& element, double own_error) const;

  Unrolled unrolled_;
  std::vector<ValueId> wanted_;
  Bounder bounder_;
  Mixture::Found found_;
  std::vector<Enclosure> ranges_;  ///< by value
  /// By value, how far a runtime's may be from the polynomial that it was multiplied out to.
  std::vector<double> drifts_;
};

}  // namespace lpcheck::recurrent
