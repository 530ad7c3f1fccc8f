#pragma once

#include <memory>
#include <vector>

#include "lib/env/environment.hpp"
#include "lib/policy/policy.hpp"
#include "lib/train/exploration.hpp"
#include "lib/train/settings.hpp"
#include "lib/train/training_state.hpp"

namespace lpcheck {

/// The random numbers of one episode of training. No episode that a policy is later evaluated on has the same.
Random training_episode_random(std::uint64_t seed, std::uint64_t episode);

struct Transition {
  std::vector<double> observation;
  std::vector<double> memory;
  bool starts_episode = false;
  std::vector<double> outputs;
  std::vector<double> action;
  double log_probability = 0;
  double value = 0;
  double reward = 0;
  /// The critic's view of what follows: 0 once the task has ended, but not when time has merely run out.
  double next_value = 0;
  bool ends_episode = false;
  double advantage = 0;
  /// Only under the conflict penalty.
  std::vector<double> state;
  std::vector<double> responses;
};

struct Experience {
  /// Environment by environment, then step by step.
  std::vector<Transition> transitions;
  /// Of the episodes that ended.
  std::vector<double> returns;
};

/// Drives the environments with an exploring policy, and estimates advantages by GAE. Its arguments must outlive it.
class Collector {
 public:
  /// Episodes that the state has under way are replayed up to where they were.
  Collector(const Task& task, const TrainingSettings& settings, const Policy& policy, const Graph& critic,
            TrainingState& state);

  [[nodiscard]] Experience collect(std::span<const double> actor_weights, std::span<const double> critic_weights,
                                   const Exploration& exploration, Random& random);

 private:
  struct Lane {
    std::unique_ptr<Environment> environment;
    /// The episode's number, its return, and its discounted return.
    std::span<double> tallies;
    std::span<double> memory;
    std::vector<double>* actions;
  };

  void start_episode(std::size_t lane);
  /// Touches nothing that the lanes share.
  void act(std::size_t lane, Transition& transition);
  void tally(std::size_t lane, const Transition& transition, Experience& experience);
  [[nodiscard]] std::vector<double> values_of(const std::vector<std::vector<double>>& observations);
  void estimate_advantages(Experience& experience) const;

  const Task& task_;
  const TrainingSettings& settings_;
  const Policy& policy_;
  NodeId value_node_;
  Tape<float> actor_;
  Tape<float> critic_;
  std::vector<Lane> lanes_;
  StoredMoments discounted_returns_;
};

/// Copies between a sequence's place in a node's values and a plain list.
void put(std::span<float> node_values, std::size_t sequence, std::span<const double> values);
void take(std::span<const float> node_values, std::size_t sequence, std::span<double> values);

}  // namespace lpcheck
