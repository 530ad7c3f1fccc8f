#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/inputs/bound_requirements.hpp"
#include "solver/network/refutation/deep_witness.hpp"

namespace lpcheck {

/// How a trace's steps fare under one requirement.
struct RecordedSteps {
  /// The values are those that the network gives at the recorded states, since the trace lacks them.
  bool is_by_network = false;
  /// The steps that meet the premise, those of them that break the conclusion, and those of them outside the domain.
  std::uint64_t meeting = 0;
  std::uint64_t breaking = 0;
  std::uint64_t breaking_outside = 0;
  /// The first thousand that break it.
  std::vector<Counterexample> examples;
};

struct TraceCheck {
  std::string name;
  ScanSummary scan;
  /// For each requirement; nothing if the trace lacks a column that it names.
  std::vector<std::optional<RecordedSteps>> requirements;
};

/// Checks the values as they were recorded, exactly and in one pass.
TraceCheck check_on_trace(const BoundRequirements& bound, const Trace& trace);
/// Runs the network on the recorded states, in floating point.
RecordedSteps check_at_recorded_states(const NetworkProblem& problem, const Question& claim, const Trace& trace);

}  // namespace lpcheck
