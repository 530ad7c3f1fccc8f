#pragma once

#include <array>
#include <functional>
#include <vector>

#include "lib/network/outputs.hpp"
#include "lib/support/statistics.hpp"
#include "lib/train/rollout.hpp"

namespace lpcheck {

/// Whole episodes, one after another.
/// It has no outcomes if the steps come from a trace.
struct Steps : EpisodeOutcomes {
  Rows states;
  Rows observations;
  /// For each step, the position of its episode.
  std::vector<std::size_t> episodes;

  [[nodiscard]] std::size_t size() const { return states.size(); }
  void append(const Steps& later);
  void append_step(const Steps& from, std::size_t row);
  /// The earlier steps and the later, without the returns. A single step is in both.
  [[nodiscard]] std::array<Steps, 2> halves() const;
  /// Evenly spaced ones, without the returns.
  [[nodiscard]] Steps thinned_to(std::size_t most) const;
};

/// The episodes start as those of roll_out() do. A controller gives an output, as Task::action_for() takes it.
Steps run_episodes(const Task& task, const std::function<Controller()>& make_controller, const EpisodePlan& plan);
Steps run_episodes(const Task& task, const Policy& policy, const EpisodePlan& plan);

std::vector<Slot> response_slots(const Policy& policy);

}  // namespace lpcheck
