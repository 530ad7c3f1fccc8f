#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/robot/plant.hpp"

namespace lpcheck {

/// One run after another of a plant, which must outlive it: observe, act, step. It judges the requirements as it goes.
class RobotRun {
 public:
  explicit RobotRun(const RobotPlant& plant);

  void start(const Scenario& scenario);
  void step(std::span<const double> action);

  [[nodiscard]] std::size_t steps_taken() const { return tick_ / plant_.substeps; }
  [[nodiscard]] bool is_over() const { return instability_ || steps_taken() == plant_.steps; }
  /// Why the run broke down, if it did. Its values then stay those from before.
  [[nodiscard]] const std::optional<std::string>& instability() const { return instability_; }
  [[nodiscard]] const std::vector<double>& observation() const { return observation_; }
  /// Of the reward, of `stops`, or of a part of a requirement, at the last observation.
  [[nodiscard]] double value(Register place) const { return observed_[place]; }
  [[nodiscard]] std::span<const double> positions() { return physics_.field("qpos"); }

  /// For each requirement, were the run to end here.
  [[nodiscard]] std::vector<RunOutcome> outcomes() const;
  /// The step at which a requirement failed for good, if it has.
  [[nodiscard]] std::optional<std::size_t> failed_at(std::size_t requirement) const {
    return judged_[requirement].failed_at;
  }

 private:
  /// A routine, with where its inputs come from and where its results go.
  struct Stage {
    Calculation::Routine routine;
    std::vector<std::pair<Register, const double*>> loads;
    std::vector<std::pair<double*, Register>> stores;
    bool changes_model = false;
  };
  struct Judged {
    std::optional<double> margin;
    std::vector<double> parts;
    bool has_held = false;
    bool meets_premise = false;
    std::optional<std::size_t> failed_at;
  };

  [[nodiscard]] Stage stage_for(const RobotPlant::Assignment& assignment, std::vector<Register> wanted = {});
  void run(const Stage& stage);
  void keep_events_apart();
  void fill_memories();
  void recall_delayed();
  void step_physics();
  void draw_noise();
  void observe();
  void judge(const RobotRequirement& requirement, Judged& judged) const;

  const RobotPlant& plant_;
  Physics physics_;
  std::vector<double> values_;
  /// A copy from before the histories moved on.
  std::vector<double> observed_;
  std::vector<Stage> settings_;
  std::vector<Stage> events_;
  Stage timing_;
  Stage control_;
  Stage observing_;

  std::size_t tick_ = 0;
  std::vector<double> event_ticks_;
  /// For each delay, a ring with its sources at each of the last ticks.
  std::vector<std::vector<double>> rings_;
  std::optional<Random> noise_;
  std::vector<double> observation_;
  std::vector<Judged> judged_;
  std::optional<std::string> instability_;
};

}  // namespace lpcheck
