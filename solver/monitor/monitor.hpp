#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/bound_inputs.hpp"
#include "lib/monitor/alarm_limit.hpp"
#include "lib/monitor/event_forecast.hpp"
#include "lib/monitor/strays.hpp"
#include "lib/monitor/timeline.hpp"
#include "lib/support/status.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

struct MonitorSettings {
  /// A column that is not zero while the event lasts.
  std::optional<std::string> event;
  std::uint64_t horizon = 10;
  /// Steps that stand in for an episode. By default those of the calibration, if it had blocks.
  std::optional<std::uint64_t> blocks;
  /// Whether each step is scored before the next is waited for.
  bool is_live = false;
};

struct MonitoredEpisode {
  /// Nothing without an episode column.
  std::optional<std::string> label;
  std::uint64_t steps = 0;
  std::uint64_t alarms = 0;
  /// Among as many of its first steps as the calibration's longest episode had.
  std::uint64_t strays = 0;
  /// In the `step` column, or else counted from 0 in the episode.
  std::optional<double> first_alarm;
  StepScore peak;
  bool is_alarming = false;
};

struct BrokenBound {
  std::uint32_t bound = 0;
  /// The alarms in which no bound was further exceeded.
  std::uint64_t steps = 0;
  double peak_score = 0;
};

struct Suspect {
  enum class Kind : std::uint8_t { kSensor, kNeuron, kState };
  Kind kind;
  std::string name;
  /// For a sensor: what the network read less what is recorded, if that is constant.
  std::optional<double> offset;
  /// For a sensor, of the difference from the network's responses that it explains; for a state, of the alarms.
  std::optional<double> share;

  [[nodiscard]] std::string_view kind_name() const {
    if (kind == Kind::kSensor) return "sensor";
    return kind == Kind::kNeuron ? "neuron" : "state";
  }
};

enum class MonitorOutcome : std::uint8_t {
  kNotCalibrated,
  kNoStates,
  kRulesSayNothing,
  kTooFewEpisodes,
  kTooManyDropped,
  kWithinChance,
  kBeyondChance,
  kStraysBeyondChance,
  kFaultInReplay
};

struct MonitorResult {
  ProgramFile file;
  StepScorer scorer;
  std::optional<AlarmPromise> promise;
  std::optional<StrayReference> stray_reference;
  std::string trace_name;
  /// Without them, a step's score is its number of conflicting pairs of rules.
  bool has_states = false;
  ScanSummary scan;

  std::uint64_t alarms = 0;
  /// The steps at which the rules said anything about the state.
  std::uint64_t bounded_steps = 0;
  std::optional<double> mean_conflicting_pairs;
  std::vector<MonitoredEpisode> episodes;
  /// The most often broken first.
  std::vector<BrokenBound> broken_bounds;
  Timeline timeline;

  /// What is judged: the mean share of alarms over episodes, or over the blocks that stand in for them.
  std::optional<std::uint64_t> block_steps;
  std::uint64_t judged_episodes = 0;
  double episode_alarm_rate = 0;
  std::optional<double> alarm_limit;
  std::optional<StrayComparison> strays;
  MonitorOutcome outcome = MonitorOutcome::kNotCalibrated;

  std::optional<std::string> event;
  std::uint64_t horizon = 0;
  std::optional<EventForecast> forecast;

  /// Likeliest first.
  std::vector<Suspect> suspects;
  /// Set if replay finds other responses than the log's, and no cause.
  std::optional<std::string> unexplained_replay;
  std::optional<Binding> binding;
  std::vector<std::string> notes;

  [[nodiscard]] Status status() const {
    if (outcome == MonitorOutcome::kWithinChance) return Status::kPass;
    const bool has_changed = outcome == MonitorOutcome::kBeyondChance ||
                             outcome == MonitorOutcome::kStraysBeyondChance ||
                             outcome == MonitorOutcome::kFaultInReplay;
    return has_changed ? Status::kFail : Status::kUndecided;
  }
};

struct MonitoredStep {
  std::uint64_t row;
  const MonitoredEpisode& episode;
  double step;
  StepScore score;
  /// Whether it alarms and the episode's previous step did not.
  bool starts_alarm;
};

/// Sees each step, with the result so far, and is flushed after each batch. Either may be empty.
struct MonitorSink {
  std::function<void(const MonitorResult& run, const MonitoredStep& step)> take;
  std::function<void()> flush;
};

/// What is monitored.
struct MonitoredSteps {
  const Trace& trace;
  /// Whether a filter picks them.
  bool is_filtered = false;
  /// Null, or the policy through which to replay some of them.
  const BoundInputs* replayed = nullptr;
  /// If it is set, it adds the columns that it reads, and gives a visitor to share the pass.
  std::function<std::function<std::function<void()>(const Batch&)>(std::vector<std::string>& columns)> companion;
};

/// One pass over the trace, in memory that grows only with the number of episodes.
MonitorResult monitor_steps(const ProgramFile& file, const MonitoredSteps& steps, const MonitorSettings& request,
                            const MonitorSink& sink);

}  // namespace lpcheck
