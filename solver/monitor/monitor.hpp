#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/bound_inputs.hpp"
#include "lib/monitor/detector.hpp"
#include "lib/monitor/event_forecast.hpp"
#include "lib/monitor/moved_states.hpp"
#include "lib/monitor/timeline.hpp"
#include "lib/support/status.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

struct MonitorSettings {
  AlarmRate rate;
  /// With it, the verdict is on harm, and a change that costs less passes.
  std::optional<double> max_return_loss;
  /// A column that is not zero while the event lasts.
  std::optional<std::string> event;
  std::uint64_t horizon = 10;
  /// For a program without a reference: how long a burst of steps outside its rules may last.
  std::optional<std::uint64_t> blocks;
  /// Whether each step is scored before the next is waited for.
  bool is_live = false;
};

struct MonitoredEpisode {
  /// Nothing without an episode column.
  std::optional<std::string> label;
  std::uint64_t steps = 0;
  std::uint64_t alarms = 0;
  /// In the `step` column, or else counted from 0 in the episode.
  std::optional<double> first_alarm;
  double peak_score = -HUGE_VAL;
};

struct StepPlace {
  /// Among all the log's steps, from 0.
  std::uint64_t row = 0;
  std::size_t episode = 0;
  double step = 0;
};

/// One unbroken alarm.
struct Change {
  ChangeKind kind;
  StepPlace since;
  StepPlace alarm;
  /// The first step after it; nothing if it lasts to the end.
  std::optional<StepPlace> until;
};

struct BrokenBound {
  std::uint32_t bound = 0;
  /// The steps at which no bound was further exceeded.
  std::uint64_t steps = 0;
  double peak_score = 0;
};

struct Suspect {
  enum class Kind : std::uint8_t { kSensor, kNeuron, kState };
  Kind kind;
  std::string name;
  /// For a sensor: what the network read less what is recorded, if that is constant.
  std::optional<double> offset;
  /// For a sensor, of the difference from the network's responses that it explains; for a state, of all states' moves.
  std::optional<double> share;
  std::optional<MovedState> move;

  [[nodiscard]] std::string_view kind_name() const {
    if (kind == Kind::kSensor) return "sensor";
    return kind == Kind::kNeuron ? "neuron" : "state";
  }
};

struct MovedMode {
  std::string name;
  std::string rule;
  /// Of the changed steps, and of the calibration's.
  double share = 0;
  double calibration_share = 0;
};

/// Why a run has its status.
enum class MonitorReason : std::uint8_t {
  kProgramCutShort,
  kFrozen,
  kChanged,
  kHarmed,
  kNotCalibrated,
  kNoStates,
  kRulesSayNothing,
  kTooFewSteps,
  kTooManyDropped,
  kOftenOutside,
  kEndsNearAlarm,
  kHarmUnknown,
  kUnharmed,
  kUnchanged,
};

struct MonitorResult {
  ProgramFile file;
  Detector detector;
  std::string trace_name;
  /// Without them or a reference, a step's score is its number of conflicting pairs of rules.
  bool has_states = false;
  ScanSummary scan;

  /// The first of them, if there are very many.
  std::vector<Change> changes;
  std::uint64_t change_count = 0;
  std::uint64_t alarms = 0;
  std::optional<StepPlace> first_frozen;
  /// The steps that do not repeat the one before.
  std::uint64_t fresh_steps = 0;
  /// From 0 to 1: how near the test came to an alarm, and how near it was at the last step.
  double peak_evidence = 0;
  double last_evidence = 0;
  /// Whether the last step is as far out as those of a fall, which may have cut the log off.
  bool ends_in_jump = false;
  std::optional<Harm> harm;
  bool gates_harm = false;
  bool has_fault_in_replay = false;
  /// Why the program seems to cover only part of its layer.
  std::optional<std::string> unused_responses;
  MonitorReason reason = MonitorReason::kNotCalibrated;

  /// The steps whose state is outside the rules; nothing if the rules are not meant to hold it, or there is none.
  std::optional<std::uint64_t> outside_steps;
  /// The steps at which the rules said anything about the state.
  std::uint64_t bounded_steps = 0;
  std::optional<double> mean_conflicting_pairs;
  std::vector<MonitoredEpisode> episodes;
  Timeline timeline;
  std::optional<std::uint64_t> blocks;

  std::optional<std::string> event;
  std::uint64_t horizon = 0;
  std::optional<EventForecast> forecast;

  /// Likeliest first.
  std::vector<Suspect> suspects;
  /// The furthest moved first.
  std::vector<MovedMode> modes;
  /// The most often broken first.
  std::vector<BrokenBound> broken_bounds;
  std::vector<std::string> commands;
  /// Set if replay finds other responses than the log's, and no cause.
  std::optional<std::string> unexplained_replay;
  std::optional<Binding> binding;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  [[nodiscard]] const TestSettings& settings() const { return detector.settings(has_states); }
  [[nodiscard]] bool is_calibrated() const { return detector.basis() != Detector::Basis::kPlainRules; }
  [[nodiscard]] bool has_changed() const { return has_fault_in_replay || (change_count > 0 && is_calibrated()); }
  [[nodiscard]] Status status() const {
    if (reason <= MonitorReason::kHarmed) return Status::kFail;
    return reason <= MonitorReason::kHarmUnknown ? Status::kUndecided : Status::kPass;
  }
};

struct MonitoredStep {
  StepPlace place;
  double score;
  /// What is ranked against an event.
  double forecast;
  double evidence;
  bool alarms;
  /// The bound that its state is furthest beyond, if any.
  std::optional<std::uint32_t> broken_bound;
  /// Null unless it starts an alarm.
  const Change* change;
};

/// Sees each step, with the result so far, and is flushed after each batch. Either may be empty.
struct MonitorSink {
  std::function<void(const MonitorResult& run, const MonitoredStep& step)> take;
  std::function<void()> flush;
};

/// What is monitored.
struct MonitoredSteps {
  const Trace& trace;
  /// Null, or the policy through which to replay some of them.
  const BoundInputs* replayed = nullptr;
  /// If it is set, it adds the columns that it reads, and gives a visitor to share the pass.
  std::function<std::function<std::function<void()>(const Batch&)>(std::vector<std::string>& columns)> companion;
};

/// One pass over the trace, in memory that grows only with the number of episodes.
MonitorResult monitor_steps(const ProgramFile& file, const MonitoredSteps& steps, const MonitorSettings& request,
                            const MonitorSink& sink);

}  // namespace lpcheck
