#pragma once

#include <functional>

#include "lib/distill/model_tree.hpp"
#include "lib/learning/step_source.hpp"
#include "lib/train/action_space.hpp"

namespace lpcheck {

struct DaggerRound {
  std::size_t number = 0;
  /// Mean returns on the same episodes.
  double earned = 0;
  double teacher_earned = 0;
  bool is_best = false;
};

struct DaggerRequest {
  ModelTreeOptions tree;
  std::size_t rounds = 0;
  /// The rules as they will be stored, so that what drives is what the user gets.
  std::function<Policy(const RulePolicy& rules)> build;
  std::function<void(const DaggerRound& round, const RulePolicy& rules)> on_round;
};

/// It stops early once the rules earn as much as the teacher. A trace allows only one round.
void imitate_with_rules(const Policy& teacher, const ActionSpace& actions, const StepSource& source,
                        const DaggerRequest& request);

}  // namespace lpcheck
