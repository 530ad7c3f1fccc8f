#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lpcheck/trace.hpp"

namespace lpcheck::api {

/// A simulator of your own, as the `env` of any command that runs a policy. It is only ever called on the calling
/// thread, and whatever it throws reaches the caller. Every episode must end.
struct Environment {
  struct Step {
    /// A value for each of `states`.
    std::vector<double> state;
    /// What the policy takes.
    std::vector<double> observation;
    double reward = 0;
    bool ends_episode = false;
  };

  std::string name;
  /// What rules and requirements are written over.
  std::vector<std::string> states;
  std::size_t observations = 0;
  /// Either the number of choices, or the limits of each continuous action, which may be infinite.
  std::size_t choices = 0;
  std::vector<double> low = {};
  std::vector<double> high = {};

  /// The same seed must start the same episode.
  std::function<Step(std::uint32_t seed)> reset = {};
  /// The action is within its limits, or is one element that holds the index of a choice.
  std::function<Step(const std::vector<double>& action)> step = {};
};

/// While it exists, verify() on this thread has the uniform runs of a simulated robot done elsewhere, with the same
/// results. The runner has `Cluster::run_job(jobs[i])` called for each i, by a process that can read the robot's model
/// at the same path.
class LPCHECK_PUBLIC Cluster {
 public:
  explicit Cluster(ShardRunner runner);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  [[nodiscard]] static std::string run_job(const std::string& job);

 private:
  std::shared_ptr<const void> scope_;
};

}  // namespace lpcheck::api
