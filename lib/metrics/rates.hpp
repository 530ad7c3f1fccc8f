#pragma once

#include <optional>
#include <vector>

#include "lib/metrics/bootstrap.hpp"
#include "lib/metrics/score.hpp"

namespace lpcheck {

/// The measures that one pass gives. Undecided steps and pairs count as conflicts.
struct Rates {
  Estimate conflict_rate;
  Estimate pair_conflict_rate;
  Estimate path_accuracy;  ///< needs states
  Estimate containment;    ///< the share of steps whose state satisfies the joint program; needs states
  Estimate mean_return;
  Estimate joint_share;  ///< from the sample of steps, and so not set by rates_of()
};

/// With intervals from resampling episodes, or blocks where there are fewer than two.
Rates rates_of(const Score& score, ResamplingSeed seed);
/// The rates of one episode or block, without intervals.
Rates rates_of(const Score& score, const StepTally& part);

/// The number of pairs of neurons, taken as 1 for a single neuron so that its pair rate is 0.
std::uint64_t neuron_pairs(const Score& score);
/// Each neuron's path accuracy, exactly. The trace must have had states.
std::vector<Rational> path_accuracies(const Program& program, const Score& score);
/// The neurons that infer two or more of their rules, not all of them `true`.
std::vector<bool> informative_neurons(const Program& program, const Score& score);

/// A rule that holds at most steps and has few conflicts, so that the overall rate hides a much higher one elsewhere.
struct SetPoint {
  RuleNumber rule;
  double share;
  double rate_inside;
  double rate_outside;
};
std::optional<SetPoint> find_set_point(const Score& score);

/// Whether the layer is so wide that some two of its rules conflict at nearly every step, whatever the policy.
bool is_saturated(const Score& score);

/// Whether the responses look as if they came from other weights than the program was extracted from.
bool looks_stale(const Program& program, const Score& score, const PairVerdicts& pairs);

}  // namespace lpcheck
