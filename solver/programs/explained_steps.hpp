#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>
#include "lib/effects/drivers.hpp"
#include "lib/trace/trace.hpp"
#include "solver/programs/explainer.hpp"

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

/// Gives the action of each step of a batch, in order.
struct StepActions {
  std::function<void(const Batch& batch)> load;
  std::function<DrivenAction(const Batch& batch, std::size_t row, std::size_t episode)> step;
};

/// The first of the columns are the program's neurons, and the rest are what any `actions` reads.
ExplainSummary explain_steps(Explainer& explainer, const Trace& trace, std::vector<std::string> columns,
                             const std::optional<StepActions>& actions, const StepSink& sink);

}  // namespace lpcheck
