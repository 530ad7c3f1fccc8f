#pragma once

#include "frontends/workflows/verify.hpp"
#include "lib/learning/step_source.hpp"

namespace lpcheck {

/// Binds a specification as `verify` would, once for all the policies that a repair tries.
class RepairVerifier {
 public:
  RepairVerifier(ProgramFile specification, NetworkRequest original, const StepSource& source);

  [[nodiscard]] const BoundRequirements& bound() const { return bound_; }
  /// For a policy with the original's graph.
  [[nodiscard]] VerifyResult verify(const PolicyFile& policy, double timeout, VerifySettings::Detail detail) const;

 private:
  ProgramFile specification_;
  NetworkRequest original_;
  /// A trace's states, whose extent is the range of any state that has none. Its actions are the old policy's, and are
  /// left out.
  TraceSource recorded_;
  BoundRequirements bound_;
};

}  // namespace lpcheck
