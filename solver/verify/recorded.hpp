#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/model/claim_tally.hpp"
#include "solver/network/refutation/deep_witness.hpp"
#include "solver/verify/bound_requirements.hpp"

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

/// What the logs show of one requirement.
struct RecordedRequirement {
  /// By the values as they were recorded, exactly. Nothing if the logs lack a column that it names.
  std::optional<RecordedSteps> as_recorded;
  /// By the network at the recorded states, in floating point.
  std::optional<RecordedSteps> by_network;
  /// The states from which to search.
  std::optional<ClaimTally> evidence;
};

struct RecordedRequirements {
  std::vector<std::string> names;
  /// Of all the logs together.
  ScanSummary scan;
  std::vector<RecordedRequirement> requirements;
};

/// The policy that requirements are bound to.
struct VerifiedPolicy {
  const PolicyFile& file;
  /// Limits what is said of a recurrent policy to so many steps after a reset.
  std::optional<std::size_t> history;
  /// Whether something else drove the logs, so that their actions say nothing of it.
  bool has_other_driver = false;
};

/// One pass over each log serves all the requirements with the same twins. Those that name only states are also checked
/// on any last observations, at which no action was taken. `network` may be null.
RecordedRequirements check_on_logs(const BoundRequirements& bound, std::span<const Trace> logs,
                                   const VerifiedPolicy* network);

}  // namespace lpcheck
