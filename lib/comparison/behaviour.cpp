#include "lib/comparison/behaviour.hpp"

#include <algorithm>
#include <cmath>

#include "lib/model/runner.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

constexpr double kLeastScale = 1e-9;

/// Of the mean. It is infinite for fewer than two values.
double standard_error_of(std::span<const double> values) {
  if (values.size() < 2) return HUGE_VAL;
  return std::sqrt(Moments::of(values).variance / static_cast<double>(values.size() - 1));
}

/// Up to the rounding of a log that was saved in another format.
bool are_alike(std::span<const double> a, std::span<const double> b) {
  constexpr double kTolerance = 1e-4;
  return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) <= kTolerance * (1 + std::abs(x)); });
}

}  // namespace

ActionGap ActionGap::of(const RecordedGaps& recorded, bool discrete) {
  constexpr double kMostOtherChoices = 0.005;
  // In standard deviations.
  constexpr double kMostMeanGap = 0.03;
  constexpr double kMostRareGap = 0.15;
  constexpr double kMostGap = 1;
  // An action that never varies is still allowed float16's rounding of the others.
  constexpr double kLeastShareOfWidest = 0.01;
  constexpr double kLeastDeviation = 1e-9;
  if (discrete) return {recorded.overall.mean, 0, recorded.overall.mean <= kMostOtherChoices};
  const double widest = std::ranges::max(recorded.actions, {}, &GapSummary::deviation).deviation;
  ActionGap found;
  for (std::size_t a = 0; a < recorded.actions.size(); ++a) {
    const GapSummary& gap = recorded.actions[a];
    const double unit = std::max({gap.deviation, kLeastShareOfWidest * widest, kLeastDeviation});
    found.is_close = found.is_close && gap.mean <= kMostMeanGap * unit && gap.percentile_99 <= kMostRareGap * unit &&
                     gap.largest <= kMostGap * unit;
    if (!(gap.mean / unit <= found.mean)) std::tie(found.mean, found.action) = std::pair(gap.mean / unit, a);
  }
  return found;
}

double share_lost(double before, double now) { return (before - now) / std::max(std::abs(before), kLeastScale); }

ReturnComparison compare_returns(std::span<const double> accepted, std::span<const double> earned, bool is_paired,
                                 double tolerance) {
  constexpr double kStandardErrors = 2;
  const double before = Moments::of(accepted).mean;
  const double after = Moments::of(earned).mean;
  std::vector<double> differences;
  if (is_paired) std::ranges::transform(accepted, earned, std::back_inserter(differences), std::minus());
  const double error =
      is_paired ? standard_error_of(differences) : std::hypot(standard_error_of(accepted), standard_error_of(earned));
  const double scale = std::max(std::abs(before), kLeastScale);
  ReturnComparison found{before, after, share_lost(before, after), error / scale, earned.size()};
  const double doubt = kStandardErrors * found.standard_error;
  if (found.loss <= tolerance && found.loss + doubt < 2 * tolerance) found.status = Status::kPass;
  if (found.loss - doubt > tolerance) found.status = Status::kFail;
  return found;
}

void ReturnComparison::require_reward_per_step(double relative_length, double tolerance) {
  if (status != Status::kPass || share_lost(accepted, earned / relative_length) <= tolerance) return;
  status = Status::kUndecided;
  owed_to_length = relative_length;
}

LogBehaviour LogBehaviour::of(const Trace& log, const std::vector<std::string>& states) {
  LogBehaviour found{states};
  std::vector<RunningMoments> moments(states.size());
  const bool has_returns = log.has(kRewardColumn) && log.has(kEpisodeColumn);
  const ScanSummary scan = log.scan({states, has_returns}, [&](const Batch& batch) {
    return [&] {
      for (std::size_t s = 0; s < states.size(); ++s) {
        for (const double value : std::span(batch.columns[s]).first(batch.rows)) moments[s].add(value);
      }
      for (const EpisodeRun& run : episode_runs(batch)) {
        if (run.episode < found.starts.size()) continue;
        found.starts.resize(run.episode + 1);
        for (std::size_t s = 0; s < states.size(); ++s) found.starts.back() += batch.columns[s][run.begin];
      }
    };
  });
  found.steps = scan.steps;
  for (const RunningMoments& state : moments) {
    found.means.push_back(state.mean);
    found.deviations.push_back(state.deviation());
  }
  if (!has_returns || !scan.no_returns.empty() || !open_among(scan.return_assumptions).empty()) return found;
  std::ranges::transform(scan.episodes, std::back_inserter(found.returns), &Episode::total_reward);
  if (!std::ranges::all_of(found.returns, [](double earned) { return std::isfinite(earned); })) found.returns.clear();
  return found;
}

bool LogBehaviour::is_same_log(const LogBehaviour& other) const {
  return steps == other.steps && are_alike(starts, other.starts);
}

bool LogBehaviour::has_same_values(const LogBehaviour& other) const {
  return is_same_log(other) && are_alike(means, other.means) && are_alike(deviations, other.deviations);
}

LogComparisonResult compare_behaviour(const LogBehaviour& accepted, const LogBehaviour& now, double tolerance) {
  constexpr double kLeastShiftToFail = 1;
  LogComparisonResult found;
  for (std::size_t s = 0; s < accepted.states.size(); ++s) {
    const double moved = std::max(std::abs(now.means.at(s) - accepted.means.at(s)),
                                  std::abs(now.deviations.at(s) - accepted.deviations.at(s)));
    const double shift = moved / std::max(accepted.deviations[s], kLeastScale);
    if (shift > found.shift) std::tie(found.shift, found.state) = std::tie(shift, accepted.states[s]);
  }
  const auto length = [](const LogBehaviour& log) {
    return static_cast<double>(log.steps) / static_cast<double>(std::max<std::size_t>(log.starts.size(), 1));
  };
  found.relative_length = length(now) / length(accepted);
  if (!accepted.returns.empty() && !now.returns.empty()) {
    const bool is_paired = accepted.returns.size() == now.returns.size() && are_alike(accepted.starts, now.starts);
    found.returns = compare_returns(accepted.returns, now.returns, is_paired, tolerance);
    found.returns->require_reward_per_step(found.relative_length, tolerance);
    found.status = found.returns->status;
    if (found.status == Status::kUndecided && found.returns->loss >= 2 * tolerance) found.status = Status::kFail;
  } else if (found.shift >= kLeastShiftToFail) {
    found.status = Status::kFail;
  } else if (found.shift <= kMostShiftToPass && std::abs(found.relative_length - 1) <= tolerance) {
    found.status = Status::kPass;
  }
  return found;
}

}  // namespace lpcheck
