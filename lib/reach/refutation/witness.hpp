#pragma once

#include "lib/reach/flowpipe.hpp"
#include "lib/reach/refutation/simulator.hpp"

namespace lpcheck::reach {

/// An exact start and exact noise, from which a property is sure to be broken.
struct Counterexample {
  Point start;
  /// The noises' values in each period, which they keep throughout it. They repeat if the trajectory is longer.
  std::vector<std::vector<Rational>> noise;
  /// For `always`, it ends where the formula is false; for `eventually`, with the window.
  Trajectory trajectory;

  [[nodiscard]] std::span<const Rational> noise_in(std::size_t period) const {
    return noise.empty() ? std::span<const Rational>() : noise[period % noise.size()];
  }
};

/// To so many digits of the range's width. An end that belongs to the range is kept exactly.
Rational number_at_share(const Interval& range, double share, int digits);

/// Turns what a simulation suggests into a counterexample, by proving the opposite property for that one trajectory.
/// Its arguments must outlive it.
class Confirmer {
 public:
  Confirmer(const ClosedLoop& loop, const Property& property, const StopTest& must_stop);

  /// The numbers are as short as will still do.
  std::optional<Counterexample> confirm(const Scenario& scenario, std::size_t periods);
  double take_work() { return std::exchange(work_, 0); }

 private:
  [[nodiscard]] Counterexample rounded(const Scenario& scenario, int digits) const;
  std::optional<Trajectory> follow(const Counterexample& candidate, std::size_t periods, int effort);
  void replay_controller(Trajectory& trajectory) const;

  const ClosedLoop& loop_;
  Property opposite_;
  const StopTest& must_stop_;
  std::optional<Flowpipe> flowpipe_;
  double work_ = 0;
};

}  // namespace lpcheck::reach
