#pragma once

#include <string>

#include "lib/logic/rule_policy.hpp"
#include "solver/decide/decide.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck {

struct PolicyClaimAnswer : Decided {
  /// If it is refuted: the states, and the outputs that the solver-free evaluator gives there.
  Point state;
  Point outputs;
};

/// Decides a claim about a policy of rules exactly, for the states that satisfy `domain`. The claim may name `states`,
/// which include the policy's; the actions `a0`, `a1` and so on; and `z0`, the position of the rule that acts.
PolicyClaimAnswer decide_on_rules(Solver& solver, const RulePolicy& policy, std::span<const std::string> states,
                                  const Formula& domain, const Question& claim);

}  // namespace lpcheck
