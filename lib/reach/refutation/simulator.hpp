#pragma once

#include "lib/network/tape.hpp"
#include "lib/reach/condition.hpp"
#include "lib/reach/evaluation.hpp"
#include "lib/reach/flowpipe.hpp"
#include "lib/reach/timetable.hpp"

namespace lpcheck::reach {

/// What decides one trajectory. Each number is a share of the way from a range's lower end to its upper.
struct Scenario {
  std::vector<double> start;
  /// The noises of one period after another, repeated as often as needed.
  std::vector<float> noise;
};

/// How near a trajectory came to breaking a property.
struct Score {
  /// Negative if it seems to.
  double margin = kLargestValue;
  /// Before the window, the last time at which the formula was false. A late trajectory is near one that is too late.
  double lateness = 0;
};

/// Runs a batch of trajectories in plain floating point, with the classical Runge-Kutta method. It proves nothing. One
/// thread at a time may use it. Its arguments must outlive it.
class Simulator {
 public:
  static constexpr std::size_t kLanes = 32;
  /// Called at each instant that is computed.
  using Observer = std::function<void(double time, bool is_control_instant)>;

  Simulator(const ClosedLoop& loop, const Property& property, const StopTest& must_stop);

  /// For at most kLanes scenarios, up to the window's end or the start of period `periods`.
  std::vector<Score> run(std::span<const Scenario> scenarios, std::size_t periods, const Observer& observer = {});
  /// About how many nanoseconds a period takes.
  [[nodiscard]] double work_per_period() const;

  // For an observer. The memory is that which the controller has just read.
  [[nodiscard]] double state(std::size_t position, std::size_t lane) const {
    return variables_[position * kLanes + lane];
  }
  [[nodiscard]] double memory(std::size_t position, std::size_t lane) {
    return tape_.values(Graph::kInputNode)[(loop_.controller.sensed.size() + position) * kLanes + lane];
  }
  [[nodiscard]] double shown(std::size_t position, std::size_t lane) const {
    return readings_.values(shown_[position])[lane];
  }

 private:
  void choose_steps();
  void reset(std::span<const Scenario> scenarios);
  void act(std::span<const Scenario> scenarios, std::size_t period);
  void move(double time);
  void judge(double time, bool in_window, std::span<Score> scores);

  const ClosedLoop& loop_;
  const StopTest& must_stop_;
  bool is_always_;
  Timetable timetable_;
  Expressions expressions_;
  Condition condition_;
  std::vector<Expr> shown_;
  Evaluator sensors_;
  Evaluator dynamics_;
  Evaluator readings_;
  Tape<float> tape_;
  std::size_t steps_ = 1;  ///< in a period

  // Variable i of lane b is at i × kLanes + b.
  std::vector<double> variables_;
  std::vector<double> stage_;
  std::vector<double> change_;
  std::vector<float> memory_;
  std::vector<double> quantities_;
};

}  // namespace lpcheck::reach
