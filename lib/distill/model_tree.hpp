#pragma once

#include <vector>

#include "lib/logic/rule_policy.hpp"
#include "lib/train/simulator.hpp"

namespace lpcheck {

/// States, and what a teacher does at each.
struct Demonstrations {
  Rows states;
  /// Its continuous actions or, for a choice, 1 for the one that it takes and 0 for the others.
  Rows targets;
  /// How much each matters.
  std::vector<double> weights;
};

struct ModelTreeOptions {
  std::size_t leaves = 16;
  /// Otherwise each leaf's actions are constants, as a choice always is.
  bool is_linear = true;
  /// Unless it is 0, the seed of a handicap on the states, so that the tree need not take the cuts that gain most at
  /// once.
  std::uint64_t variant = 0;
};

/// Grows a regression tree best first, with a ridge regression in each leaf, and gives a rule for each leaf. `blank`
/// has the policy's states and actions. There are fewer rules than leaves if no cut gains anything. Numbers are rounded
/// to the digits that matter.
RulePolicy fit_model_tree(RulePolicy blank, const Demonstrations& shown, const ModelTreeOptions& options);

}  // namespace lpcheck
