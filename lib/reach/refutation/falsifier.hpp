#pragma once

#include "lib/reach/refutation/simulator.hpp"
#include "lib/reach/refutation/witness.hpp"
#include "lib/reach/start_filter.hpp"
#include "lib/support/pool.hpp"
#include "lib/support/random.hpp"

namespace lpcheck::reach {

/// Looks for a trajectory that breaks a property: at the corners of the start, at random, and by climbing from the most
/// promising scenarios. Its draws are seeded, so it always finds the same. Its arguments must outlive it.
class Falsifier {
 public:
  Falsifier(const ClosedLoop& loop, const Property& property, const StopTest& must_stop);

  /// Goes on for about so much work, and for at least one generation.
  std::optional<Counterexample> advance(double work);
  /// Starts to try in the next generation.
  void suggest(const std::vector<IntervalBox>& points);
  /// Tries a start in validated arithmetic straight away, as a simulation can step over a brief violation.
  std::optional<Counterexample> insist_on(const IntervalBox& point);

  [[nodiscard]] std::size_t simulations() const { return simulations_; }
  [[nodiscard]] double work() const { return work_; }
  /// How far simulations now go.
  [[nodiscard]] std::size_t periods() const;

  /// Some corners and some random scenarios, always the same.
  std::vector<Scenario> samples();
  Pool<Simulator>::Loan simulator() { return simulators_.borrow(loop_, property_, must_stop_); }

 private:
  /// A scenario that is improved by random changes, which shrink as they fail.
  struct Climber {
    Scenario scenario;
    Score score;
    double step = 0.1;
    int failures = 0;
  };

  [[nodiscard]] bool is_start(const Scenario& scenario);
  [[nodiscard]] Scenario at_point(const IntervalBox& point, Random& random) const;
  [[nodiscard]] Scenario corner(std::size_t number, Random& random) const;
  Scenario random_scenario(Random& random);
  [[nodiscard]] std::vector<float> random_noise(Random& random) const;
  Scenario changed(const Climber& climber);
  std::vector<Scenario> next_generation();
  void select(std::span<const Scenario> scenarios, std::span<const Score> scores);
  /// Less is better.
  [[nodiscard]] double cost(std::size_t climber, const Score& score) const;

  const ClosedLoop& loop_;
  const Property& property_;
  const StopTest& must_stop_;
  Timetable timetable_;
  bool rewards_lateness_;
  Pool<Simulator> simulators_;
  Confirmer confirmer_;
  StartFilter filter_;
  Random random_{1};
  std::vector<std::size_t> free_sides_;
  std::vector<Climber> climbers_;
  std::vector<Scenario> suggested_;
  std::size_t generations_ = 0;
  std::size_t corners_tried_ = 0;
  std::size_t simulations_ = 0;
  double work_ = 0;
  /// Only a margin below this is worth confirming, as one like it was not confirmed.
  double convincing_margin_ = 0;
};

}  // namespace lpcheck::reach
