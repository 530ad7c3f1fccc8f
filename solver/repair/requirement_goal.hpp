#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/learning/step_source.hpp"
#include "lib/repair/requirement_penalty.hpp"
#include "solver/rules/contradiction.hpp"
#include "solver/verify/verify.hpp"

namespace lpcheck {

/// A state at which no actions could meet all the requirements, which are bound to a network. `recorded` are the states
/// that `near` speaks of.
std::optional<Contradiction> contradiction_among(const BoundRequirements& bound, const Rows& recorded);

/// A specification as something to train towards. The policy and the source must outlive it.
class RequirementGoal {
 public:
  /// `recorded` are the states that `near` speaks of.
  RequirementGoal(ProgramFile specification, BoundRequirements bound, Rows recorded, const Policy& original,
                  const StepSource& source)
      : specification_(std::move(specification)),
        original_(original),
        source_(source),
        bound_(std::move(bound)),
        recorded_(std::move(recorded)) {}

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
  const Policy& original_;
  const StepSource& source_;
  BoundRequirements bound_;
  Rows recorded_;
};

}  // namespace lpcheck
