#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/trace/bits.hpp"
#include "lib/trace/trace.hpp"
#include "solver/network/problem.hpp"

namespace lpcheck {

/// A batch of a trace's states, with what the network computes at them.
struct RecordedStates {
  const Batch& batch;
  const std::vector<std::string>& states;
  /// The steps that lie in the box and satisfy the program's assumptions.
  Bits in_domain;
  /// For each formula, the steps at which the network's values satisfy it. That is by the plain evaluator, so it only
  /// suggests a witness, which a replay must confirm.
  std::vector<Bits> satisfying;

  [[nodiscard]] Point state(std::size_t row) const;
};

/// Shows every step of a trace, in order and in constant memory. The formulas are over the problem's names.
void visit_recorded_states(const NetworkProblem& problem, const Trace& trace, std::span<const Formula> formulas,
                           const std::function<void(const RecordedStates& steps)>& visit);

}  // namespace lpcheck
