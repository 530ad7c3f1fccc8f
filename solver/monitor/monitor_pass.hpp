#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/monitor/changed_steps.hpp"
#include "solver/monitor/monitor.hpp"
#include "solver/monitor/suspects.hpp"

namespace lpcheck {

/// Scores a trace's batches in parallel, and feeds their steps in order to the sequential test and to the result. Its
/// arguments must outlive it.
class MonitorPass {
 public:
  MonitorPass(const MonitorSettings& request, const MonitoredSteps& steps, const MonitorSink& sink,
              MonitorResult& result);

  void run(bool is_live);

  [[nodiscard]] const SuspectSearch& suspects() const { return suspects_; }
  [[nodiscard]] const ChangedSteps& changed_steps() const { return changed_; }
  /// Null if the program cannot estimate rewards.
  [[nodiscard]] const RewardModel* reward_model() const { return reward_model_; }
  /// Of the episodes that have steps.
  [[nodiscard]] std::vector<RewardTally> episode_rewards() const;
  [[nodiscard]] const RewardEvidence& reward_evidence() const { return reward_evidence_; }

 private:
  struct ScoredRow {
    double score = 0;
    StepScore by_rules;
    double fingerprint = 0;
    double reward = 0;
    double reward_clipped_off = 0;
  };
  /// The test, and where its present change or its next would be said to begin.
  struct Stream {
    SequentialTest test;
    std::array<StepPlace, kSums> sum_starts;
    StepPlace dating_start;
    StepPlace first_repeat;
    /// The number of the change that is alarming.
    std::optional<std::uint64_t> change;
  };

  std::size_t column_for(const std::string& name);
  void choose_state_columns();
  void read_state(const Batch& batch, std::size_t row, std::vector<double>& state) const;
  [[nodiscard]] std::vector<ScoredRow> score(const Batch& batch) const;
  [[nodiscard]] double conflicting_pairs(std::span<const double> responses) const;
  void add(const Batch& batch, const std::vector<ScoredRow>& rows);
  void enter_episode(std::size_t episode);
  void add_step(const Batch& batch, std::size_t row, const ScoredRow& scored);
  /// Gives the change that this step starts, if any.
  std::optional<Change> advance(Stream& stream, const StepPlace& place, const ScoredRow& scored);
  void tally(const MonitoredStep& step, const ScoredRow& scored);

  const MonitoredSteps& steps_;
  const MonitorSink& sink_;
  MonitorResult& result_;
  SuspectSearch suspects_;
  ChangedSteps changed_;
  const RewardModel* reward_model_ = nullptr;
  bool scores_rules_ = false;
  /// The neurons come first.
  std::vector<std::string> columns_;
  /// Each used state's position, and its column's.
  std::vector<std::pair<std::size_t, std::size_t>> state_columns_;
  /// Empty without states.
  std::vector<double> state_;
  std::optional<std::size_t> step_column_;
  std::optional<std::size_t> event_column_;
  /// By rule, if they are the score.
  std::vector<Bits> earlier_conflicts_;
  std::optional<EventForecaster> forecaster_;
  /// By episode.
  std::vector<Stream> streams_;
  std::vector<RewardTally> rewards_;
  RewardEvidence reward_evidence_;
  std::optional<std::size_t> reward_column_;
  std::size_t episode_ = 0;
  /// By bound.
  std::vector<BrokenBound> broken_;
  double score_sum_ = 0;
};

}  // namespace lpcheck
