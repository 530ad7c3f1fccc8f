#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/learning/step_source.hpp"
#include "frontends/jobs/verify/verify.hpp"
#include "lib/repair/requirement_penalty.hpp"
#include "solver/rules/contradiction.hpp"

namespace lpcheck {

/// A specification as something to train towards. The source must outlive it.
class RequirementGoal {
 public:
  RequirementGoal(ProgramFile specification, NetworkRequest original, const StepSource& source);

  /// Just as `verify` would, for a policy with the original's graph.
  [[nodiscard]] VerifyResult verify(const PolicyFile& policy, double timeout, VerifyRequest::Detail detail) const;
  /// A state at which no actions could meet them all.
  [[nodiscard]] std::optional<Contradiction> contradiction() const;

  /// A proof about other inputs than the environment gives would be about another policy, so that is an InputError.
  void require_same_inputs(const Steps& visited) const;

  /// The goal must outlive it.
  [[nodiscard]] RequirementPenalty penalty(const Steps& visited) const;
  /// Gives the penalty each counterexample, and tightens each requirement that is not proved.
  void learn_from(const VerifyResult& result, RequirementPenalty& penalty) const;
  /// In the order of the specification's.
  [[nodiscard]] Rows states_of(const Steps& steps) const;

 private:
  [[nodiscard]] const Network& network() const;

  ProgramFile specification_;
  NetworkRequest original_;
  const StepSource& source_;
  /// A trace's states, whose extent is the range of any state that has none. Its actions are the old policy's, and are
  /// left out.
  TraceSource recorded_;
  BoundRequirements bound_;
};

}  // namespace lpcheck
