#pragma once

#include <optional>
#include <string>

#include "frontends/binding/binder.hpp"
#include "frontends/binding/environment.hpp"
#include "frontends/formats/stored/specification_file.hpp"
#include "solver/verify/verify.hpp"

namespace lpcheck {

struct VerifyRequest : VerifySettings {
  /// A requirement about one step needs at least one of these two.
  std::optional<NetworkRequest> network;
  TraceSource trace;
  /// Another log to check them on.
  TraceSource test;
  /// Set if the network is bound already, with the trace as its evidence.
  const BoundInputs* bound = nullptr;
  /// The rules that requirements may name, if the specification has none.
  std::optional<ProgramFile> rules;
  /// It supplies the plant, the observation and the start.
  std::optional<std::string> environment;
};

/// Whether it has no requirement about one step, and so no use for a log or a box.
bool is_only_of_trajectories(const Specification& specification);

/// A bundled task supplies its plant. Any other names the network's inputs and, unless there is a trace, gives some of
/// the policy's episodes as one. `specification` is null for VNN-LIB.
void use_environment(const EnvironmentRequest& environment, const ProgramFile* specification, std::uint64_t seed,
                     VerifyRequest& request);

/// Decides every requirement. For a policy in memory, give `{own_policy(name, policy)}` as the network.
VerifyResult verify(const Specification& specification, const VerifyRequest& request);

}  // namespace lpcheck
