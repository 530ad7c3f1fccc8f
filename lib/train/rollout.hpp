#pragma once

#include <functional>
#include <vector>

#include "lib/env/environment.hpp"
#include "lib/policy/policy.hpp"

namespace lpcheck {

/// One step of the closed loop: the state before the action, and the reward after it.
struct RecordedStep {
  std::vector<double> state;
  std::vector<double> responses;
  std::vector<double> action;
  double reward = 0;
  /// Of the episode, at its last step.
  Ending ending = Ending::kWell;
};

/// What came of some episodes, with an element for each.
struct EpisodeOutcomes {
  std::vector<double> returns;
  std::vector<Ending> endings;
  /// In steps.
  std::vector<double> lengths;

  void add(std::span<const RecordedStep> steps);
  void append(const EpisodeOutcomes& later);
  [[nodiscard]] std::size_t failures() const;
};

struct EpisodePlan {
  std::size_t episodes = 50;
  /// An episode's start depends on this and its number alone, and differs from every episode of training.
  std::uint64_t seed = 0;
};

/// From a state and its observation to what is done there. Each episode gets a new one.
using Controller =
    std::function<std::vector<double>(const std::vector<double>& state, const std::vector<double>& observation)>;

/// Takes the controller's actions as they are until the episode ends, and gives each step's reward and ending.
std::vector<RecordedStep> run_episode(const Task& task, std::uint64_t seed, std::size_t episode, const Controller& act);
/// On all permitted threads, unless the task is a caller's.
void for_each_episode(const Task& task, std::size_t count, const std::function<void(std::size_t episode)>& run);

/// On a user's robot a policy computes as it will there. Elsewhere it computes in doubles.
Actor actor_in(const Task& task, const Policy& policy, std::span<const Silenced> silenced = {});
/// One step of the policy's actor, which takes the observation or, for rules, those of the task's states that they
/// name.
std::vector<double> output_for(Actor& actor, const Policy& policy, const Task& task, const std::vector<double>& state,
                               const std::vector<double>& observation);

/// Runs the policy without noise, and gives each episode's steps in order.
void roll_out(const Policy& policy, const Task& task, const EpisodePlan& plan, std::span<const Silenced> silenced,
              const std::function<void(std::size_t episode, const std::vector<RecordedStep>& steps)>& take);

/// Takes an episode's actions again, and shows the environment before each step and after the last.
void replay(const Task& task, std::uint64_t seed, std::size_t episode, const std::vector<RecordedStep>& steps,
            const std::function<void(std::size_t step, const Environment& environment)>& visit);

EpisodeOutcomes try_episodes(const Policy& policy, const Task& task, const EpisodePlan& plan,
                             std::span<const Silenced> silenced = {});
inline std::vector<double> episode_returns(const Policy& policy, const Task& task, const EpisodePlan& plan) {
  return try_episodes(policy, task, plan).returns;
}

}  // namespace lpcheck
