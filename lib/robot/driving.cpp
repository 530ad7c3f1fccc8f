#include "lib/robot/driving.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

/// A large model takes longer to copy than an episode does to run.
struct SharedRuns {
  std::shared_ptr<const RobotPlant> plant;
  Pool<RobotRun> runs;
};

class RobotEnvironment : public Environment {
 public:
  explicit RobotEnvironment(std::shared_ptr<SharedRuns> shared)
      : shared_(std::move(shared)), plant_(*shared_->plant), run_(shared_->runs.borrow(plant_)) {}

  void reset(Random& random) override { run_->start(Scenario::drawn(plant_.space, random)); }
  StepResult step(std::span<const double> action) override {
    run_->step(action);
    if (run_->instability()) return {0, true};
    const double reward = plant_.reward ? run_->value(*plant_.reward) : has_failed() ? 0 : 1;
    if (!std::isfinite(reward)) refuse("{}: the reward is {} at step {}", plant_.file, reward, run_->steps_taken());
    return {reward, has_stopped(), run_->is_over()};
  }
  [[nodiscard]] std::vector<double> state() const override { return run_->observation(); }

  /// Unless the plant has a goal, a stop is a failure. Where rewards are costs, it would otherwise be a gain.
  [[nodiscard]] Ending ending() const override {
    if (run_->instability()) return Ending::kUnstable;
    const bool has_goal = !std::ranges::all_of(plant_.requirements, &RobotRequirement::is_always);
    return std::ranges::any_of(run_->outcomes(), &RunOutcome::fails) || (has_stopped() && !has_goal) ? Ending::kFailed
                                                                                                     : Ending::kWell;
  }

 private:
  [[nodiscard]] bool has_failed() const {
    for (std::size_t r = 0; r < plant_.requirements.size(); ++r) {
      if (run_->failed_at(r)) return true;
    }
    return false;
  }
  [[nodiscard]] bool has_stopped() const { return plant_.stops && run_->value(*plant_.stops) == 1; }

  std::shared_ptr<SharedRuns> shared_;
  const RobotPlant& plant_;
  Pool<RobotRun>::Loan run_;
};

}  // namespace

Task robot_task(std::shared_ptr<const RobotPlant> plant) {
  constexpr std::size_t kEpisodesToJudgeBy = 50;
  const auto shared = std::make_shared<SharedRuns>();
  shared->plant = plant;
  Task task{.name = plant->file,
            .state_names = plant->state_names,
            .observations = plant->observation.size(),
            .actions = plant->action.size(),
            .action_limit = HUGE_VAL,
            .make = [shared] { return std::make_unique<RobotEnvironment>(shared); },
            .evaluation_episodes = kEpisodesToJudgeBy,
            .is_bundled = false,
            .has_rewards = plant->reward.has_value(),
            .simulator = plant->model.version()};
  task.robot = std::move(plant);
  return task;
}

RobotDriver::Simulation::Simulation(const Task& task, const Policy* policy) : run(*task.robot) {
  if (policy != nullptr) actor.emplace(actor_in(task, *policy));
}

std::vector<double> RobotDriver::next_action(Simulation& simulation) const {
  if (!simulation.actor) return std::vector<double>(task_.actions);
  if (simulation.run.steps_taken() == 0) simulation.actor->start_episode(0);
  const std::vector<double>& seen = simulation.run.observation();
  std::vector<double> action = output_for(*simulation.actor, *policy_, task_, seen, seen);
  // What is no number is the run's failure, and no fault of the input.
  return std::ranges::any_of(action, [](double value) { return std::isnan(value); })
             ? action
             : task_.action_for(std::move(action));
}

std::vector<std::vector<RunOutcome>> RobotDriver::run(std::span<const Scenario> scenarios,
                                                      const std::function<bool()>& must_stop) const {
  std::vector<std::vector<RunOutcome>> outcomes(scenarios.size());
  parallel_for(scenarios.size(), [&](std::size_t s) {
    const auto simulation = simulations_.borrow(task_, policy_);
    RobotRun& run = simulation->run;
    const auto has_failed_all = [&] {
      for (std::size_t r = 0; r < task_.robot->requirements.size(); ++r) {
        if (!run.failed_at(r)) return false;
      }
      return true;
    };
    for (run.start(scenarios[s]); !run.is_over() && !has_failed_all(); run.step(next_action(*simulation))) {
      if (must_stop && must_stop()) return;
    }
    outcomes[s] = run.outcomes();
  });
  outcomes.erase(std::ranges::find_if(outcomes, [](const auto& all) { return all.empty(); }), outcomes.end());
  return outcomes;
}

ReplayedRun RobotDriver::replay(const Scenario& scenario, std::size_t requirement) const {
  constexpr std::size_t kStepsAfterFailure = 10;
  const RobotPlant& plant = *task_.robot;
  Simulation simulation(task_, policy_);
  RobotRun& run = simulation.run;
  ReplayedRun replayed;
  for (run.start(scenario); !run.instability();) {
    ReplayedRun::Row& row = replayed.rows.emplace_back();
    row.step = {.state = run.observation(), .action = next_action(simulation)};
    if (simulation.actor && !policy_->layers.empty()) row.step.responses = simulation.actor->responses(0);
    std::ranges::copy(run.positions(), std::back_inserter(row.positions));
    for (const RobotRequirement::Comparison& each : plant.requirements[requirement].comparisons)
      row.compared.emplace_back(run.value(each.value), run.value(each.limit));
    replayed.failed_at = run.failed_at(requirement);
    if (run.is_over() || (replayed.failed_at && run.steps_taken() >= *replayed.failed_at + kStepsAfterFailure)) break;
    run.step(row.step.action);
  }
  if (replayed.failed_at || !run.instability()) return replayed;
  replayed.failed_at = run.steps_taken();
  replayed.instability = run.instability();
  return replayed;
}

}  // namespace lpcheck
