#pragma once

#include <optional>
#include <vector>

#include "lib/repair/requirement_penalty.hpp"
#include "lib/train/action_space.hpp"
#include "lib/train/rule_targets.hpp"
#include "lib/train/training_state.hpp"

namespace lpcheck {

/// Trains a copy of a feed-forward policy to act as the original does, while penalties pull it elsewhere.
class FineTuner {
 public:
  /// Only the weights marked `trainable` change. The policy must outlive it.
  FineTuner(const Policy& original, ActionSpace actions, const std::vector<bool>& trainable, std::uint64_t seed);

  struct Round {
    const Steps& steps;
    std::size_t updates = 0;
    double rate = 0;
    /// Null for none. It has the steps' states in its network's order.
    RequirementPenalty* requirements = nullptr;
    const Rows* requirement_states = nullptr;
    /// Of the penalty of RuleTargets; 0 for none.
    double conflict_weight = 0;
    TreeOptions trees;
  };
  /// Adam's rate falls from the round's to zero.
  void train(const Round& round);

  [[nodiscard]] std::span<const double> weights() const { return adam_.weights(); }
  void set_weights(std::span<const double> weights) { std::ranges::copy(weights, adam_.weights().begin()); }

 private:
  /// What the outputs are to be at each of a round's steps, and how much that step counts.
  struct Supervision {
    Rows targets;
    std::vector<double> weights;
    /// What an error is divided by: the spread of each action, or one temperature for all scores.
    std::vector<double> scales;
    std::optional<RuleTargets> rules;
  };

  [[nodiscard]] Supervision supervision_for(const Round& round) const;
  void differentiate_imitation(const Round& round, const Supervision& supervision);
  void add_action_slopes(const Supervision& supervision, std::size_t step, std::size_t row);
  void add_score_slopes(const Supervision& supervision, std::size_t step, std::size_t row);
  [[nodiscard]] float value(Slot slot, std::size_t row) {
    return tape_.values(slot.node)[slot.index * tape_.batch() + row];
  }
  void add_slope(Slot slot, std::size_t row, double slope);

  const Policy& original_;
  ActionSpace actions_;
  std::vector<Slot> responses_;
  TrainingState state_;
  Adam adam_;
  Tape<float> tape_;
  Random random_;
};

}  // namespace lpcheck
