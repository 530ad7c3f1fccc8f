#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lib/support/random.hpp"

namespace lpcheck {

/// One episodic control task. Training resumes by replaying actions, so given the draws of reset() it must be
/// deterministic. Every episode must end.
class Environment {
 public:
  struct Outcome {
    double reward = 0;
    bool terminated = false;  ///< the task itself ended
    bool truncated = false;   ///< time ran out
  };

  virtual ~Environment() = default;
  virtual void reset(Random& random) = 0;
  /// The action is within its limits, or is one element that holds the index of a choice.
  virtual Outcome step(std::span<const double> action) = 0;
  /// The columns that rules are written over.
  [[nodiscard]] virtual std::vector<double> state() const = 0;
  /// What the policy sees.
  [[nodiscard]] virtual std::vector<double> observation() const { return state(); }
};

/// A kind of environment.
struct Task {
  std::string name;
  std::vector<std::string> state_names;
  std::size_t observations = 0;
  /// The size of a continuous action, or the number of choices.
  std::size_t actions = 0;
  bool discrete = false;
  /// Continuous actions are clipped to plus or minus this.
  double action_limit = 1;
  std::function<std::unique_ptr<Environment>()> make;

  /// As `--observation` and `--box` take them, for recording without the environment. They may be empty.
  std::string observation_map;
  std::string state_box;

  /// The action that a network's output stands for: clipped, or the choice with the highest score. For a choice,
  /// a single output is the index itself.
  [[nodiscard]] std::vector<double> action_for(std::vector<double> output) const;
};

/// Gymnasium's Pendulum-v1 and CartPole-v1. An unknown name is an InputError.
const Task& find_task(const std::string& name);
std::vector<std::string> task_names();

}  // namespace lpcheck
