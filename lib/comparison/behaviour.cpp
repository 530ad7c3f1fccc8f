#include "lib/comparison/behaviour.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>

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
  // An action that hardly varies is still allowed float16's rounding of its own size.
  constexpr double kLeastShareOfSize = 0.02;
  constexpr double kLeastDeviation = 1e-9;
  if (discrete) return {recorded.overall.mean, 0, recorded.overall.mean <= kMostOtherChoices};
  ActionGap found;
  for (std::size_t a = 0; a < recorded.actions.size(); ++a) {
    const GapSummary& gap = recorded.actions[a];
    const double unit = std::max({gap.deviation, kLeastShareOfSize * std::abs(gap.centre), kLeastDeviation});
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

EpisodeLengths EpisodeLengths::of(std::span<const double> lengths) {
  return {Moments::of(lengths).mean, std::ranges::max(lengths)};
}

bool may_owe_to_length(double return_before, double return_now, EpisodeLengths before, EpisodeLengths now,
                       double tolerance) {
  const bool ran_to_limit = before.mean >= (1 - tolerance) * before.longest;
  return share_lost(return_before, return_now * before.mean / now.mean) > tolerance ||
         (return_before < 0 && ran_to_limit && now.mean < (1 - tolerance) * before.mean);
}

void ReturnComparison::doubt_lengths(EpisodeLengths before, EpisodeLengths now, double tolerance) {
  if (status != Status::kPass || !may_owe_to_length(accepted, earned, before, now, tolerance)) return;
  status = Status::kUndecided;
  owed_to_length = now.mean / before.mean;
}

LogBehaviour LogBehaviour::of(const Trace& log, const std::vector<std::string>& states) {
  LogBehaviour found{states};
  std::vector<RunningMoments> moments(states.size());
  const bool has_returns = log.has(kRewardColumn) && log.has(kEpisodeColumn);
  std::map<std::size_t, std::uint64_t> lengths;
  const ScanSummary scan = log.scan({states, has_returns}, [&](const Batch& batch) {
    return [&] {
      for (std::size_t s = 0; s < states.size(); ++s) {
        for (const double value : std::span(batch.columns[s]).first(batch.rows)) moments[s].add(value);
      }
      for (const EpisodeRun& run : episode_runs(batch)) {
        found.longest_episode = std::max(found.longest_episode, lengths[run.episode] += run.end - run.begin);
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
  found.no_returns = has_returns
                         ? scan.no_returns
                         : fmt::format("{} has no {} or no {} column", log.name(), kRewardColumn, kEpisodeColumn);
  for (const Assumption& open : open_among(scan.return_assumptions)) found.no_returns = open.message;
  if (!found.no_returns.empty()) return found;
  for (const Episode& episode : scan.episodes) {
    if (!std::isnan(episode.total_reward)) found.returns.push_back(episode.total_reward);
  }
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
  const auto lengths = [](const LogBehaviour& log) {
    const auto episodes = static_cast<double>(std::max<std::size_t>(log.starts.size(), 1));
    return EpisodeLengths{static_cast<double>(log.steps) / episodes, static_cast<double>(log.longest_episode)};
  };
  found.relative_length = lengths(now).mean / lengths(accepted).mean;
  if (!accepted.returns.empty() && !now.returns.empty()) {
    const bool is_paired = accepted.returns.size() == accepted.starts.size() &&
                           now.returns.size() == now.starts.size() && are_alike(accepted.starts, now.starts);
    found.returns = compare_returns(accepted.returns, now.returns, is_paired, tolerance);
    found.returns->doubt_lengths(lengths(accepted), lengths(now), tolerance);
    found.status = found.returns->status;
    if (found.status == Status::kUndecided && found.returns->loss >= 2 * tolerance) found.status = Status::kFail;
    if (std::min(accepted.returns.size(), now.returns.size()) < kLeastLoggedEpisodes)
      found.status = worse(found.status, Status::kUndecided);
  } else if (found.shift >= kLeastShiftToFail) {
    found.status = Status::kFail;
  } else if (!accepted.returns.empty()) {
    // A robot can move as it did and earn far less.
    found.no_returns = now.no_returns;
  } else if (found.shift <= kMostShiftToPass && std::abs(found.relative_length - 1) <= tolerance) {
    found.status = Status::kPass;
  }
  return found;
}

}  // namespace lpcheck
