#pragma once

#include <memory>
#include <vector>

#include "solver/network/network_search.hpp"
#include "solver/network/problem.hpp"

namespace lpcheck {

/// Whether some state of the box, within the domain, makes the network infer all of a set of rules.
struct RuleInference {
  RuleSet rules;
  Verdict verdict = Verdict::kUnknown;
  /// Many sets may share one.
  std::shared_ptr<const Point> witness;
  /// If it is unknown: no state does in real arithmetic.
  bool is_left_to_rounding = false;
};

/// By rule number, the responses that infer it.
std::vector<Formula> inferring_responses(const Program& program);

/// Settles what it can of those that are still unknown, on all cores.
void settle_inferences(const Program& program, const NetworkProblem& problem, const Samples& samples,
                       NetworkSearch::Effort effort, const Deadline& deadline, std::vector<RuleInference>& inferences);

}  // namespace lpcheck
