#pragma once

#include <string>
#include <vector>

#include "lib/metrics/score.hpp"

namespace lpcheck {

/// As much of a trace as a picture needs. Its size does not grow with the number of steps.
struct Portrait {
  static constexpr std::size_t kHistogramBins = 40;

  struct Step {
    std::vector<double> state;
    /// The change of state by the next step of the same episode; empty if there is none.
    std::vector<double> motion;
    std::vector<double> responses;
    std::vector<bool> holds;  ///< by rule
    /// The rules of one minimal conflict, if the step has any; or, with `flags_escapes`, the inferred rules that its
    /// state breaks.
    RuleSet flagged;
    /// The rule that each neuron's response points to, and whether those conflict.
    RuleSet inferred;
    bool conflicts = false;
  };
  struct Stretch {
    std::string title;
    std::vector<Step> steps;
  };

  bool is_calibrated = false;
  /// Rules that are calibrated for coverage seldom conflict. What matters, if the trace has states, is where a state
  /// escapes them.
  bool flags_escapes = false;
  /// The state variables that the trace has; none if it lacks one that the program uses.
  std::vector<std::string> variables;
  /// A seeded sample from the whole trace.
  std::vector<Step> sample;
  /// By rule, then bin of its neuron's range: the responses of all steps at which the rule is true or, without
  /// states, inferred.
  std::vector<std::vector<std::uint64_t>> histograms;
  /// The start of the episodes with the most, the median and the fewest flagged steps.
  std::vector<Stretch> episodes;
  /// For each conflict that was asked about, the state at its first step, since the sample may have none.
  std::vector<std::vector<double>> examples;
};

/// A further pass over the trace that gave `score`.
Portrait draw_portrait(const Program& program, const Trace& trace, const Score& score, ConflictJudge& judge,
                       std::vector<std::vector<RuleRef>> conflicts = {});

}  // namespace lpcheck
