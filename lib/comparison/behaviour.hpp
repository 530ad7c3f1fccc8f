#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/comparison/recorded_gaps.hpp"
#include "lib/support/status.hpp"

/// The evidence on which a policy is held against the one that was accepted. docs/gate.md gives the reasons for each
/// limit.
namespace lpcheck {

/// How far a policy's actions are from the accepted one's, at the same states.
struct ActionGap {
  /// The mean for the action that differs most, in that action's standard deviations. For choices, the share of steps
  /// at which they differ.
  double mean = 0;
  std::size_t action = 0;
  /// Whether the two count as one function: neither the mean gap nor a rare one is large.
  bool is_close = true;

  static ActionGap of(const RecordedGaps& recorded, bool discrete);
};

/// By default, a policy passes if it loses at most this share of the accepted return, and surely less than twice that.
inline constexpr double kToleratedLoss = 0.05;
/// With fewer, the standard error of a return is itself too uncertain for a log to pass.
inline constexpr std::size_t kLeastLoggedEpisodes = 10;
/// Without rewards, only a robot that moves just as it did is known to do as well. In standard deviations of a state.
inline constexpr double kMostShiftToPass = 0.1;

/// Of a return, which may be negative.
double share_lost(double before, double now);

/// In steps.
struct EpisodeLengths {
  double mean = 0;
  double longest = 0;

  /// Of one or more.
  static EpisodeLengths of(std::span<const double> lengths);
};

/// Where rewards are costs, a robot that is stopped early earns more. So a return shows nothing if each step earns
/// less by over the tolerance, or if episodes of costs now end early where they ran to the time limit.
bool may_owe_to_length(double return_before, double return_now, EpisodeLengths before, EpisodeLengths now,
                       double tolerance);

struct ReturnComparison {
  double accepted = 0;
  double earned = 0;
  /// As shares of the accepted return.
  double loss = 0;
  double standard_error = 0;
  std::size_t episodes = 0;
  Status status = Status::kUndecided;
  /// Set if it would have passed, but only for episodes that are so many times as long as the accepted ones.
  std::optional<double> owed_to_length;

  /// Withholds a pass that may_owe_to_length().
  void doubt_lengths(EpisodeLengths before, EpisodeLengths now, double tolerance);
};

/// By their means. Episodes are paired if they had the same starts.
ReturnComparison compare_returns(std::span<const double> accepted, std::span<const double> earned, bool is_paired,
                                 double tolerance);

/// What a log shows of the robot.
struct LogBehaviour {
  std::vector<std::string> states;
  std::vector<double> means;
  std::vector<double> deviations;
  std::uint64_t steps = 0;
  /// For each episode, the sum of its first state, by which two logs are known to have the same starts.
  std::vector<double> starts;
  /// Those of the whole episodes. Empty without rewards, or unless it is known which are whole.
  std::vector<double> returns;
  std::uint64_t longest_episode = 0;
  /// Why there are no returns.
  std::string no_returns;

  static LogBehaviour of(const Trace& log, const std::vector<std::string>& states);
  /// Whether it is of the same steps.
  [[nodiscard]] bool is_same_log(const LogBehaviour& other) const;
  /// Whether its columns have the same means and spreads, too.
  [[nodiscard]] bool has_same_values(const LogBehaviour& other) const;
};

struct LogComparisonResult {
  /// If both have returns, those decide.
  std::optional<ReturnComparison> returns;
  /// The state whose mean or spread has moved most, and by how many of its accepted standard deviations.
  std::string state;
  double shift = 0;
  /// Of an episode, as a share of the accepted one.
  double relative_length = 1;
  /// Why the log has no returns, where the accepted one has.
  std::string no_returns;
  Status status = Status::kUndecided;
};

LogComparisonResult compare_behaviour(const LogBehaviour& accepted, const LogBehaviour& now, double tolerance);

}  // namespace lpcheck
