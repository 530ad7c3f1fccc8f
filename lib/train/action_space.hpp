#pragma once

#include <vector>

#include "lib/train/simulator.hpp"

namespace lpcheck {

/// At each step, the gap is that of the action that differs most. For choices it is 1 if they differ.
struct ActionGaps {
  double largest = 0;
  double mean = 0;
};

/// What a feed-forward policy's outputs mean.
struct ActionSpace {
  /// The continuous actions from before any clip or, for a choice, the scores.
  std::vector<Slot> outputs;
  bool discrete = false;
  /// For each continuous action. They may be infinite.
  std::vector<Enclosure> limits;

  /// The simulator says what the actions are, or else the policy's own task; both may be null. It is an InputError if a
  /// choice does not come from scores.
  static ActionSpace of(const Policy& policy, const Task* simulator, const Task* own_task);
  /// Between the actions that two policies' outputs stand for, with a row for each step.
  [[nodiscard]] ActionGaps gaps(const Rows& one, const Rows& other) const;
};

}  // namespace lpcheck
