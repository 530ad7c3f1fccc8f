#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/comparison/behaviour.hpp"
#include "lib/support/statistics.hpp"
#include "lib/train/rollout.hpp"

namespace lpcheck {

/// How two policies fared in the same episodes.
struct TrialResult {
  /// Counted in episodes.
  struct Failures {
    std::size_t accepted = 0;
    std::size_t now = 0;
    /// Those in which the accepted policy did not fail.
    std::size_t added = 0;
    Status status = Status::kUndecided;

    /// The counts in as many episodes as `now` has, which are the first of `before`.
    static Failures of(std::span<const Ending> before, std::span<const Ending> now);
    /// Of so many added failures, if neither policy fails more often than the other: the p-value of a sign test.
    [[nodiscard]] double chance() const;
  };
  /// The state whose mean or spread within an episode differs most, in its standard deviations.
  struct Shift {
    std::string state;
    double size = 0;
  };

  Status status = Status::kUndecided;
  std::size_t episodes = 0;
  double tolerance = 0;
  /// One of these two, by whether the task has rewards.
  std::optional<ReturnComparison> returns;
  std::optional<Shift> shift;
  /// For a robot that can fail.
  std::optional<Failures> failures;
};

/// Tries policies on the episodes that the accepted one had. Both must outlive it.
class Trial {
 public:
  /// `tolerance` is the share of the return that may be lost.
  Trial(const Task& task, const Policy& accepted, std::uint64_t seed, double tolerance)
      : task_(task), accepted_(accepted), seed_(seed), tolerance_(tolerance) {}

  /// It runs more episodes until the result is settled, or a few hundred have not settled it.
  [[nodiscard]] TrialResult compare(const Policy& policy);

 private:
  struct Episodes : EpisodeOutcomes {
    /// Without rewards: for each episode, each state's moments.
    std::vector<std::vector<RunningMoments>> motion;
  };

  /// Up to so many in all.
  void run(const Policy& policy, std::size_t total, Episodes& episodes) const;
  [[nodiscard]] TrialResult judge(const Episodes& now) const;
  [[nodiscard]] ReturnComparison judge_returns(std::span<const double> earned) const;
  [[nodiscard]] TrialResult::Failures judge_failures(std::span<const Ending> endings) const;
  [[nodiscard]] TrialResult::Shift largest_shift(const Episodes& now) const;

  const Task& task_;
  const Policy& accepted_;
  std::uint64_t seed_;
  double tolerance_;
  Episodes reference_;
};

}  // namespace lpcheck
