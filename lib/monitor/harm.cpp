#include "lib/monitor/harm.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace lpcheck {
namespace {

/// A healthy log's loss is above this many standard errors one time in twenty.
constexpr double kStandardErrors = 1.645;
constexpr double kLeastUsefulR2 = 0.5;

RewardTally total_of(std::span<const RewardTally> episodes) {
  RewardTally total;
  for (const RewardTally& episode : episodes) total = {total.steps + episode.steps, total.sum + episode.sum};
  return total;
}

/// Episodes that all have one length were ended by a clock, and it may be another clock than the calibration's.
bool lengths_tell(std::span<const RewardTally> ended, bool has_changed) {
  const auto differs = [&](const RewardTally& episode) { return episode.steps != ended.front().steps; };
  return !ended.empty() && (has_changed || std::ranges::any_of(ended, differs));
}

}  // namespace

Harm judge_harm(const HealthyReturn& healthy, const RewardModel& model, std::span<const RewardTally> episodes,
                const RewardTally& changed, const RewardEvidence& evidence, double limit) {
  const RewardTally all = total_of(episodes);
  const auto count = static_cast<double>(episodes.size());
  const double size = std::max(std::abs(healthy.mean_reward), std::numeric_limits<float>::min() * 1.0);
  Harm harm{.estimated_return = all.sum / count,
            .expected_return = model.healthy_mean * static_cast<double>(all.steps) / count,
            .loss = -HUGE_VAL,
            .limit = limit,
            .r2 = model.r2};

  // `steps` is how many a healthy robot would have had, to earn what `tally` has.
  const auto weigh = [&](Harm::Measure measure, const RewardTally& tally, double steps) {
    const double expected = measure == Harm::Measure::kRecorded ? healthy.mean_reward : model.healthy_mean;
    const double loss = (expected - tally.sum / steps) / size;
    const double error = healthy.deviation / size * std::sqrt(healthy.stretch_steps / steps + 1 / healthy.stretches);
    const bool is_harm = loss > std::max(limit, kStandardErrors * error);
    if (std::pair(is_harm, loss) <= std::pair(harm.verdict == Harm::Verdict::kHarmed, harm.loss)) return;
    harm.measure = measure;
    harm.loss = loss;
    if (loss > limit) harm.verdict = is_harm ? Harm::Verdict::kHarmed : Harm::Verdict::kWithinChance;
  };
  weigh(Harm::Measure::kEachStep, all, static_cast<double>(all.steps));
  if (changed.steps > 0) weigh(Harm::Measure::kChangedSteps, changed, static_cast<double>(changed.steps));
  if (evidence.recorded)
    weigh(Harm::Measure::kRecorded, {all.steps, *evidence.recorded}, static_cast<double>(all.steps));
  // The last episode may have been cut short with the log.
  const std::span<const RewardTally> ended = episodes.first(episodes.size() - 1);
  if (healthy.is_episodic && lengths_tell(ended, changed.steps > 0)) {
    weigh(Harm::Measure::kEachEpisode, total_of(ended), (count - 1) * healthy.stretch_steps);
    if (harm.measure == Harm::Measure::kEachEpisode) harm.expected_return = model.healthy_mean * healthy.stretch_steps;
  }
  if (harm.verdict != Harm::Verdict::kUnharmed || evidence.recorded) return harm;
  // A good regulator's worst step is nearly as good as its mean, so no clipped estimate could show its fall.
  const double unclipped = (all.sum - evidence.clipped_off) / static_cast<double>(all.steps);
  if (!((model.healthy_mean - unclipped) / size <= limit)) harm.verdict = Harm::Verdict::kOutOfRange;
  if (model.r2 < kLeastUsefulR2) harm.verdict = Harm::Verdict::kPoorEstimate;
  return harm;
}

}  // namespace lpcheck
