#pragma once

#include <array>
#include <optional>
#include <string>

#include "frontends/binding/binder.hpp"
#include "frontends/binding/environment.hpp"
#include "lib/comparison/policy_diff.hpp"
#include "lib/comparison/refit_diff.hpp"
#include "lib/comparison/trial.hpp"

namespace lpcheck {

struct PolicyDiffRequest {
  TraceSource trace;
  EnvironmentRequest environment;
  /// A bundled task is simulated only if this is set, and any other environment always is.
  std::optional<double> max_return_loss;
  std::uint64_t seed = 0;
  /// For choices, this and the gap are shares of the steps or of the box.
  std::optional<double> max_action_gap;
  /// The widest bracket that will do.
  std::optional<double> gap;
  std::optional<double> timeout;
};

struct PolicyComparison : PolicyDiff {
  /// Its status is not part of the base's.
  std::optional<TrialResult> trial;
};

/// The box is that of the requests or, without a trace, a bundled task's. In another environment, the states are those
/// of the old policy's episodes.
PolicyComparison diff_policies(std::array<NetworkRequest, 2> policies, PolicyDiffRequest request);

/// Neurons are matched by name. `new_trace` need not be given.
RefitDiff diff_on_traces(const ProgramFile& before, const ProgramFile& after, const TraceSource& trace,
                         const TraceSource& new_trace);

}  // namespace lpcheck
