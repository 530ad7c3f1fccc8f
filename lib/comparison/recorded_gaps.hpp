#pragma once

#include <string>
#include <vector>

#include "lib/comparison/policy_pair.hpp"
#include "lib/difference/gap_regions.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// The gaps of one action, or the largest of all at each step. For choices a gap is 1 or 0.
struct GapSummary {
  double largest = 0;
  double mean = 0;
  /// Of a long trace, these two are of evenly spaced steps.
  double median = 0;
  double percentile_99 = 0;
  /// For one action: the mean and the standard deviation of the old policy's.
  double centre = 0;
  double deviation = 0;
};

/// How two policies' actions differ at the states of a trace.
struct RecordedGaps {
  std::string trace;
  ScanSummary scan;
  GapSummary overall;
  std::vector<GapSummary> actions;
  /// The first step with the largest gap: as `trace.csv:12`, its state, and the action that has it.
  std::string place;
  std::vector<double> state;
  std::size_t action = 0;
  /// Evenly spaced steps of a long trace, or all of a short one, unless there are too many states for regions.
  StateRows sampled_states;
  std::vector<double> sampled_gaps;
};

/// The memory of a recurrent policy follows each episode, and starts at zero.
RecordedGaps measure_gaps(const PolicyPair& pair, const Trace& trace);

}  // namespace lpcheck
