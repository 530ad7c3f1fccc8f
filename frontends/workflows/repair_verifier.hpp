#pragma once

#include "frontends/workflows/verify.hpp"
#include "lib/learning/step_source.hpp"

namespace lpcheck {

/// Binds a specification as `verify` would, once for all the policies that a repair tries.
class RepairVerifier {
 public:
  /// The log need not be given, and must bear several passes. The source may be null.
  RepairVerifier(ProgramFile specification, NetworkRequest original, TraceSource log, const StepSource* source);

  [[nodiscard]] const BoundRequirements& bound() const { return bound_; }
  /// Those that `near` speaks of; none if no requirement has it.
  [[nodiscard]] const Rows& recorded_states() const { return recorded_states_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// For a policy with the original's inputs and actions.
  [[nodiscard]] VerifyResult verify(const PolicyFile& policy, double timeout, VerifySettings::Detail detail) const;

 private:
  void bind_to_log();
  void bind_to_simulator(const StepSource& source, bool needs_log);

  ProgramFile specification_;
  NetworkRequest original_;
  /// Only its states count, since its actions are the old policy's.
  TraceSource recorded_;
  BoundRequirements bound_;
  Rows recorded_states_;
  std::vector<std::string> notes_;
};

/// It is an InputError if one of them is vacuous.
void require_premises(const VerifyResult& verified);

}  // namespace lpcheck
