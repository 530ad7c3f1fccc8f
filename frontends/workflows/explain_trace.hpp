#pragma once

#include <functional>
#include <optional>

#include "frontends/workflows/explain.hpp"
#include "solver/programs/explained_steps.hpp"

namespace lpcheck {

/// Explains each step in order; from a pipe, as it arrives. With a network, each step has at most `drivers` drivers.
ExplainSummary explain_trace(Explainer& explainer, const TraceSource& source,
                             const std::optional<NetworkRequest>& network, std::size_t drivers, const StepSink& sink);

}  // namespace lpcheck
