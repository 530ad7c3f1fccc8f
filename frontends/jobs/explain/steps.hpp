#pragma once

#include <functional>
#include <optional>

#include "frontends/jobs/explain/explain.hpp"

namespace lpcheck {

struct StepExplanation {
  std::uint64_t row = 0;
  std::optional<std::string_view> episode;
  std::optional<double> step;
  RuleSet rules;
  Explanation explanation;
  /// The pairs of neurons whose inferred rules are proved to exclude each other.
  std::uint64_t conflicting_pairs = 0;
  RuleSet culprits;
  /// Whether the state satisfies the joint program, after any resolving. Nothing if the trace has no states.
  std::optional<bool> contains_state;
  /// With a policy.
  std::optional<DrivenAction> driven;
};

struct ExplainSummary {
  std::uint64_t steps = 0;
  std::uint64_t dropped_rows = 0;
  std::uint64_t conflicts = 0;
  std::uint64_t undecided = 0;
  std::uint64_t not_proved_best = 0;
  bool has_states = false;
  std::uint64_t containing_before = 0;
  std::uint64_t containing_after = 0;
  Status status = Status::kPass;
  std::optional<Binding> binding;
};

struct StepSink {
  std::function<void(const StepExplanation& step)> take;
  /// Called before any wait for more input.
  std::function<void()> flush;
};

/// Explains each step in order; from a pipe, as it arrives. With a network, each step has at most `drivers` drivers.
ExplainSummary explain_trace(Explainer& explainer, const TraceSource& source,
                             const std::optional<NetworkRequest>& network, std::size_t drivers, const StepSink& sink);

}  // namespace lpcheck
