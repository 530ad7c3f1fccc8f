#pragma once

#include <array>
#include <optional>
#include <string>
#include "frontends/binding/binder.hpp"
#include "lib/comparison/policy_diff.hpp"
#include "lib/comparison/refit_diff.hpp"

namespace lpcheck {

struct PolicyDiffRequest {
  TraceSource trace;
  std::optional<std::string> environment;
  /// For choices, this and the gap are shares of the steps or of the box.
  std::optional<double> max_action_gap;
  /// The widest bracket that will do.
  std::optional<double> gap;
  std::optional<double> timeout;
};

/// The box is that of the requests or, without a trace, the task's.
PolicyDiff diff_policies(std::array<NetworkRequest, 2> policies, const PolicyDiffRequest& request);

/// Neurons are matched by name. `new_trace` need not be given.
RefitDiff diff_on_traces(const ProgramFile& before, const ProgramFile& after, const TraceSource& trace,
                         const TraceSource& new_trace);

}  // namespace lpcheck
