#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "lib/monitor/reward_model.hpp"

namespace lpcheck {

/// What the calibration's steps earned.
struct HealthyReturn {
  double mean_reward = 0;
  /// The steps fall into stretches: whole episodes if there are several, or else blocks.
  bool is_episodic = false;
  double stretches = 0;
  double stretch_steps = 0;
  /// The standard deviation of a stretch's total reward, for each step of an average one.
  double deviation = 0;
};

/// Estimated rewards.
struct RewardTally {
  std::uint64_t steps = 0;
  double sum = 0;

  void add(double reward) {
    ++steps;
    sum += reward;
  }
};

/// What else the steps show, summed over all of them.
struct RewardEvidence {
  /// How far the estimate would fall below the least healthy reward, if it were not clipped.
  double clipped_off = 0;
  /// The log's own rewards, if they were read.
  std::optional<double> recorded;
};

/// How much of the calibration's return a log has lost. Losses are shares of that return's size.
struct Harm {
  enum class Verdict : std::uint8_t {
    kUnharmed,
    kHarmed,
    kWithinChance,  ///< the loss is over the limit, but a healthy log of this length could show it
    kPoorEstimate,  ///< the estimate explains too little of the reward to show that nothing is lost
    kOutOfRange,    ///< the loss is within the limit only since the estimate is clipped
  };
  enum class Measure : std::uint8_t { kEachStep, kEachEpisode, kChangedSteps, kRecorded };

  /// The mean over the log's episodes, and what the calibration's robot would have earned in them.
  double estimated_return = 0;
  double expected_return = 0;
  /// The measure that speaks most against the log, and its loss.
  Measure measure = Measure::kEachStep;
  double loss = 0;
  double limit = 0;
  double r2 = 0;
  Verdict verdict = Verdict::kUnharmed;
};

/// `episodes` is not empty. `changed` has the steps from where each change began to where its alarm ended.
Harm judge_harm(const HealthyReturn& healthy, const RewardModel& model, std::span<const RewardTally> episodes,
                const RewardTally& changed, const RewardEvidence& evidence, double limit);

}  // namespace lpcheck
