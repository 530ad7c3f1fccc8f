#pragma once

#include <functional>
#include <memory>

#include "lib/robot/run.hpp"
#include "lib/support/pool.hpp"
#include "lib/train/rollout.hpp"

namespace lpcheck {

/// The plant as a task. An episode is a uniformly drawn run, which ends early where the plant says to stop.
Task robot_task(std::shared_ptr<const RobotPlant> plant);

/// A whole run, for a trace and a picture.
struct ReplayedRun {
  struct Row {
    RecordedStep step;
    std::vector<double> positions;
    /// For each comparison of the requirement, its value and its limit.
    std::vector<std::pair<double, double>> compared;
  };

  std::vector<Row> rows;
  /// Nothing if it did not fail.
  std::optional<std::size_t> failed_at;
  /// If that is why it failed.
  std::optional<std::string> instability;
};

/// Lets a policy drive a robot's task in chosen scenarios. Runs go on to the horizon wherever the plant would stop, or
/// a stop could hide a failure. Both must outlive it. Without a policy, every action is 0.
class RobotDriver {
 public:
  RobotDriver(const Task& task, const Policy* policy) : task_(task), policy_(policy) {}

  /// On all permitted threads. If `must_stop` says so, it gives only the first few.
  [[nodiscard]] std::vector<std::vector<RunOutcome>> run(std::span<const Scenario> scenarios,
                                                         const std::function<bool()>& must_stop = {}) const;
  /// In a new simulation, until a little after the requirement has failed.
  [[nodiscard]] ReplayedRun replay(const Scenario& scenario, std::size_t requirement) const;

 private:
  struct Simulation {
    Simulation(const Task& task, const Policy* policy);
    RobotRun run;
    std::optional<Actor> actor;
  };

  [[nodiscard]] std::vector<double> next_action(Simulation& simulation) const;

  const Task& task_;
  const Policy* policy_;
  mutable Pool<Simulation> simulations_;
};

}  // namespace lpcheck
