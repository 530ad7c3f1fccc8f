#include "lib/comparison/trial.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/scenario/rate.hpp"

namespace lpcheck {
namespace {

/// The numbers of episodes at which it looks whether to stop. Each look is another chance of a wrong answer.
constexpr std::array<std::size_t, 9> kLooks{5, 10, 16, 32, 48, 64, 128, 256, 512};
/// Below this, a standard error is itself too uncertain to fail a policy by.
constexpr std::size_t kLeastForMeans = 16;
/// A few good episodes say little of a policy that falls once in ten, or of a robot that does once in fifty.
constexpr std::size_t kLeastToPass = 64;
constexpr std::size_t kLeastToPassRobot = 128;
/// The p-value at which a sign test fails a policy.
constexpr double kSignificance = 0.01;
/// Failures go both ways between policies that are all but the same, so a few more may be chance.
constexpr double kLeastChanceToPass = 0.1;
/// A policy that loses so much of the return, and loses in every episode, fails at the first look.
constexpr double kGrossLoss = 0.25;

}  // namespace

void Trial::run(const Policy& policy, std::size_t total, Episodes& episodes) const {
  const std::size_t done = episodes.returns.size();
  if (done >= total) return;
  const EpisodePlan plan{total - done, seed_ + (total << 32U)};
  roll_out(policy, task_, plan, {}, [&](std::size_t /*episode*/, const std::vector<RecordedStep>& steps) {
    episodes.add(steps);
    if (task_.has_rewards) return;
    std::vector<RunningMoments>& motion = episodes.motion.emplace_back(task_.state_names.size());
    for (const RecordedStep& step : steps) {
      for (std::size_t s = 0; s < motion.size(); ++s) motion[s].add(step.state[s]);
    }
  });
}

ReturnComparison Trial::judge_returns(std::span<const double> earned) const {
  const std::size_t episodes = earned.size();
  const auto accepted = std::span(reference_.returns).first(episodes);
  ReturnComparison found = compare_returns(accepted, earned, true, tolerance_);
  if (episodes < kLeastForMeans) found.status = Status::kUndecided;
  if (found.loss <= tolerance_) return found;
  // Falls go both ways and swamp the mean, while a small, steady loss shows in the signs.
  std::size_t losses = 0;
  for (std::size_t e = 0; e < episodes; ++e)
    losses += accepted[e] - earned[e] > tolerance_ * std::abs(accepted[e]) ? 1 : 0;
  const bool is_gross = losses == episodes && found.loss > kGrossLoss;
  if (is_gross || chance_of_heads(losses, episodes) <= kSignificance || episodes == kLooks.back())
    found.status = Status::kFail;
  return found;
}

TrialResult::Failures TrialResult::Failures::of(std::span<const Ending> before, std::span<const Ending> now) {
  Failures found;
  for (std::size_t e = 0; e < now.size(); ++e) {
    const bool failed_before = before[e] != Ending::kWell;
    const bool fails_now = now[e] != Ending::kWell;
    found.accepted += failed_before ? 1 : 0;
    found.now += fails_now ? 1 : 0;
    found.added += fails_now && !failed_before ? 1 : 0;
  }
  return found;
}

double TrialResult::Failures::chance() const {
  const std::size_t spared = accepted + added - now;
  return chance_of_heads(added, added + spared);
}

TrialResult::Failures Trial::judge_failures(std::span<const Ending> endings) const {
  TrialResult::Failures found = TrialResult::Failures::of(reference_.endings, endings);
  const double chance = found.chance();
  if (found.added == endings.size() || chance <= kSignificance) {
    found.status = Status::kFail;
  } else if (found.now <= found.accepted || (endings.size() == kLooks.back() && chance > kLeastChanceToPass &&
                                             static_cast<double>(found.now - found.accepted) <=
                                                 tolerance_ / 2 * static_cast<double>(endings.size()))) {
    found.status = Status::kPass;
  }
  return found;
}

/// Episodes are compared one with one. Over all of them, a robot that walks against its command moves as it did.
TrialResult::Shift Trial::largest_shift(const Episodes& now) const {
  constexpr double kLeastDeviation = 1e-9;
  const auto count = static_cast<double>(now.motion.size());
  TrialResult::Shift largest;
  for (std::size_t s = 0; s < task_.state_names.size(); ++s) {
    RunningMoments means;
    double within = 0;
    double moved = 0;
    for (std::size_t e = 0; e < now.motion.size(); ++e) {
      const RunningMoments& before = reference_.motion[e][s];
      const RunningMoments& after = now.motion[e][s];
      means.add(before.mean);
      within += before.deviation() * before.deviation() / count;
      moved += std::max(std::abs(after.mean - before.mean), std::abs(after.deviation() - before.deviation())) / count;
    }
    const double shift = moved / std::max(std::hypot(means.deviation(), std::sqrt(within)), kLeastDeviation);
    if (shift > largest.size) largest = {task_.state_names[s], shift};
  }
  return largest;
}

TrialResult Trial::judge(const Episodes& now) const {
  TrialResult found{.episodes = now.returns.size(), .tolerance = tolerance_};
  if (task_.has_rewards) {
    found.returns = judge_returns(now.returns);
    const auto before = EpisodeLengths::of(std::span(reference_.lengths).first(found.episodes));
    const auto after = EpisodeLengths::of(now.lengths);
    // Both have the same time limit, so a longer episode is earned. A robot's falls are counted below.
    if (!task_.robot && after.mean < before.mean) found.returns->doubt_lengths(before, after, tolerance_);
    found.status = found.returns->status;
  } else if (found.shift.emplace(largest_shift(now)).size <= kMostShiftToPass) {
    found.status = Status::kPass;
  }
  if (task_.robot) found.status = worse(found.status, found.failures.emplace(judge_failures(now.endings)).status);
  return found;
}

TrialResult Trial::compare(const Policy& policy) {
  Episodes episodes;
  TrialResult found;
  for (const std::size_t total : kLooks) {
    run(accepted_, total, reference_);
    run(policy, total, episodes);
    found = judge(episodes);
    if (found.status == Status::kFail) break;
    if (total < (task_.robot ? kLeastToPassRobot : kLeastToPass)) continue;
    // More episodes would not make a robot move as it did.
    const bool is_hopeless =
        found.shift && found.shift->size > 2 * kMostShiftToPass && found.failures->status == Status::kPass;
    if (found.status == Status::kPass || is_hopeless) break;
  }
  return found;
}

}  // namespace lpcheck
