#include "solver/monitor/monitor.hpp"

#include <algorithm>

#include "lib/interpret/conformal.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/monitor/suspects.hpp"
#include "solver/programs/analysis.hpp"

namespace lpcheck {
namespace {

/// Scores a trace's batches in parallel, and adds their steps to the result in order.
class MonitorPass {
 public:
  MonitorPass(const MonitorSettings& request, const Trace& trace, const BoundInputs* replayed, const MonitorSink& sink,
              MonitorResult& result)
      : sink_(sink),
        result_(result),
        suspects_(result.file, replayed),
        columns_(result.file.program.neuron_names()),
        broken_(result.scorer.bounds().size()) {
    choose_state_columns(trace);
    std::vector<std::size_t> inputs;
    for (const std::string& name : suspects_.inputs()) inputs.push_back(column_for(name));
    suspects_.find_inputs_at(std::move(inputs));
    if (trace.has(kStepColumn)) step_column_ = column_for(kStepColumn);
    if (request.event) {
      event_column_ = column_for(*request.event);
      forecaster_.emplace(request.horizon);
    }
    trace.require(columns_);
    if (!result.has_states) find_conflicting_pairs();
  }

  [[nodiscard]] std::vector<std::string>& columns() { return columns_; }

  /// `companion` may be unset.
  void run(const Trace& trace, bool is_live, const std::function<std::function<void()>(const Batch&)>& companion) {
    result_.scan = trace.scan({.columns = columns_, .live = is_live}, [&](const Batch& batch) {
      return [&, scores = result_.has_states ? score_states(batch) : count_conflicts(batch),
              compare = companion ? companion(batch) : nullptr] {
        if (compare) compare();
        add(batch, scores);
      };
    });
    if (forecaster_) result_.forecast = std::move(*forecaster_).finish();
    if (!result_.has_states) result_.mean_conflicting_pairs = score_sum_ / static_cast<double>(result_.scan.steps);
    std::ranges::copy_if(broken_, std::back_inserter(result_.broken_bounds),
                         [](const BrokenBound& bound) { return bound.steps > 0; });
    std::ranges::stable_sort(result_.broken_bounds, std::greater(), &BrokenBound::steps);
  }

  [[nodiscard]] const SuspectSearch& suspects() const { return suspects_; }

 private:
  struct ScoredRow {
    StepScore score;
    std::optional<std::size_t> leading_state;
  };

  std::size_t column_for(const std::string& name) {
    const auto position = static_cast<std::size_t>(std::ranges::find(columns_, name) - columns_.begin());
    if (position == columns_.size()) columns_.push_back(name);
    return position;
  }

  /// A trace with only some of the states is more likely misspelt than meant to have none, so all are then required.
  void choose_state_columns(const Trace& trace) {
    const std::vector<std::string> used = result_.file.program.used_variables();
    result_.has_states = used.empty() || std::ranges::any_of(used, [&](const auto& name) { return trace.has(name); });
    const std::vector<std::string>& states = result_.scorer.states();
    for (std::size_t s = 0; result_.has_states && s < states.size(); ++s) {
      if (std::ranges::count(used, states[s]) > 0) state_columns_.emplace_back(s, column_for(states[s]));
    }
  }

  void find_conflicting_pairs() {
    Analysis analysis(result_.file, {});
    const PairVerdicts& pairs = analysis.judge().pairs();
    earlier_conflicts_.assign(pairs.alone.size(), Bits(pairs.alone.size()));
    for (const auto& [earlier, later] : pairs.conflicting) earlier_conflicts_[later].set(earlier);
    // A rule that no state satisfies conflicts with every other.
    for (RuleNumber empty = 0; empty < pairs.alone.size(); ++empty) {
      for (RuleNumber other = 0; pairs.alone[empty] == Verdict::kUnsat && other < pairs.alone.size(); ++other)
        earlier_conflicts_[std::max(empty, other)].set(std::min(empty, other));
    }
  }

  [[nodiscard]] std::vector<ScoredRow> score_states(const Batch& batch) const {
    const StepScorer& scorer = result_.scorer;
    std::vector<double> responses(scorer.neurons());
    std::vector<double> state(scorer.states().size());
    std::vector<ScoredRow> rows(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t n = 0; n < responses.size(); ++n) responses[n] = batch.columns[n][row];
      for (const auto& [s, column] : state_columns_) state[s] = batch.columns[column][row];
      const StepScore score = rows[row].score = scorer.score(responses, state);
      if (score.alarms() && score.bound) rows[row].leading_state = scorer.leading_state(*score.bound, state);
    }
    return rows;
  }

  [[nodiscard]] std::vector<ScoredRow> count_conflicts(const Batch& batch) const {
    std::vector<ScoredRow> rows(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      Bits inferred(earlier_conflicts_.size());
      std::size_t pairs = 0;
      for (std::size_t n = 0; n < result_.scorer.neurons(); ++n) {
        const RuleNumber rule = result_.scorer.infer(n, batch.columns[n][row]);
        if (rule == kNoRule) continue;
        pairs += earlier_conflicts_[rule].count_both(inferred);
        inferred.set(rule);
      }
      rows[row].score.value = static_cast<double>(pairs);
    }
    return rows;
  }

  void add(const Batch& batch, const std::vector<ScoredRow>& rows) {
    suspects_.add_responses(batch);
    for (std::size_t row = 0, run = 0; row < batch.rows; ++row) {
      const bool by_episode = !batch.runs.empty();
      if (by_episode && row == batch.runs[run].end) ++run;
      const std::size_t episode = by_episode ? batch.runs[run].episode : 0;
      if (episode >= result_.episodes.size()) result_.episodes.resize(episode + 1);
      if (by_episode && !result_.episodes[episode].label) result_.episodes[episode].label = batch.labels[run];
      add_step(batch, row, episode, rows[row].score);
      suspects_.add_step(batch, row, rows[row].score.alarms(), rows[row].leading_state);
    }
    if (sink_.flush) sink_.flush();
  }

  void add_step(const Batch& batch, std::size_t row, std::size_t episode_number, const StepScore& score) {
    MonitoredEpisode& episode = result_.episodes[episode_number];
    const double step = step_column_ ? batch.columns[*step_column_][row] : static_cast<double>(episode.steps);
    const bool starts_alarm = score.alarms() && !episode.is_alarming;
    ++episode.steps;
    if (const auto& reference = result_.stray_reference; reference && episode.steps <= reference->longest_episode)
      episode.strays += reference->is_stray(score.value) ? 1 : 0;
    episode.is_alarming = score.alarms();
    if (score.value > episode.peak.value) episode.peak = score;
    if (score.bound) ++result_.bounded_steps;
    score_sum_ += score.value;
    if (score.alarms()) {
      ++result_.alarms;
      ++episode.alarms;
      if (!episode.first_alarm) episode.first_alarm = step;
    }
    if (score.alarms() && score.bound) {
      BrokenBound& broken = broken_[*score.bound];
      broken = {*score.bound, broken.steps + 1, std::max(broken.peak_score, score.value)};
    }
    const bool has_event = event_column_ && batch.columns[*event_column_][row] != 0;
    if (forecaster_) forecaster_->add(episode_number, score.value, has_event);
    result_.timeline.add({score, episode_number, step, score.alarms() ? 1U : 0U, has_event});
    if (sink_.take) sink_.take(result_, {batch.first_step + row, episode, step, score, starts_alarm});
  }

  const MonitorSink& sink_;
  MonitorResult& result_;
  SuspectSearch suspects_;
  /// The neurons come first.
  std::vector<std::string> columns_;
  /// Each used state's position, and its column's.
  std::vector<std::pair<std::size_t, std::size_t>> state_columns_;
  std::optional<std::size_t> step_column_;
  std::optional<std::size_t> event_column_;
  /// By rule, without states.
  std::vector<Bits> earlier_conflicts_;
  std::optional<EventForecaster> forecaster_;
  /// By bound.
  std::vector<BrokenBound> broken_;
  double score_sum_ = 0;
};

/// An episode counts once, or once for each whole block in it.
void weigh_episodes(MonitorResult& result) {
  double shares = 0;
  for (const MonitoredEpisode& episode : result.episodes) {
    if (episode.steps == 0) continue;
    const std::uint64_t weight = std::max<std::uint64_t>(1, episode.steps / result.block_steps.value_or(episode.steps));
    result.judged_episodes += weight;
    shares += static_cast<double>(weight) * (static_cast<double>(episode.alarms) / static_cast<double>(episode.steps));
  }
  result.episode_alarm_rate = shares / static_cast<double>(result.judged_episodes);
  if (result.promise) result.alarm_limit = alarm_limit(*result.promise, result.judged_episodes);
}

/// Blocks are not independent and a filter picks other steps, so neither is like the calibration's episodes.
void compare_strays(bool is_filtered, MonitorResult& result) {
  const std::optional<StrayReference>& reference = result.stray_reference;
  if (!reference || !result.has_states || result.block_steps || is_filtered) return;
  std::vector<double> shares;
  for (const MonitoredEpisode& episode : result.episodes) {
    if (episode.steps >= reference->shortest_episode)
      shares.push_back(stray_share(episode.strays, std::min(episode.steps, reference->longest_episode)));
  }
  if (shares.empty()) {
    result.notes.push_back(fmt::format("Only alarms are judged: no episode has the calibration's {}.",
                                       counted(reference->shortest_episode, "step")));
  } else {
    result.strays = reference->compare(shares);
  }
}

MonitorOutcome judge_alarms(const MonitorResult& result) {
  if (!result.promise) return MonitorOutcome::kNotCalibrated;
  // Rules in conflict hold no state, so conflicts alone can fail a run, though they cannot pass one.
  const double rate = result.episode_alarm_rate;
  if (result.alarm_limit && rate >= *result.alarm_limit) return MonitorOutcome::kBeyondChance;
  if (result.strays && result.strays->is_beyond_chance()) return MonitorOutcome::kStraysBeyondChance;
  if (!result.has_states) return MonitorOutcome::kNoStates;
  if (2 * result.bounded_steps < result.scan.steps) return MonitorOutcome::kRulesSayNothing;
  // In a few episodes chance explains almost any rate, which is no reason to call a high one healthy.
  constexpr std::uint64_t kEnoughEpisodes = 10;
  const bool is_short = result.judged_episodes < kEnoughEpisodes;
  if (!result.alarm_limit || (is_short && rate > 2 * result.promise->rate)) return MonitorOutcome::kTooFewEpisodes;
  // A failed sensor may be what left the rows without a value.
  const double dropped = result.scan.dropped_share();
  if (dropped + (1 - dropped) * rate >= *result.alarm_limit) return MonitorOutcome::kTooManyDropped;
  return MonitorOutcome::kWithinChance;
}

}  // namespace

MonitorResult monitor_steps(const ProgramFile& file, const MonitoredSteps& steps, const MonitorSettings& request,
                            const MonitorSink& sink) {
  MonitorResult result{.file = file,
                       .scorer = StepScorer(file.program, file.name),
                       .promise = alarm_promise(file.program, file.name),
                       .stray_reference = StrayReference::of(file.program, file.name),
                       .block_steps = request.blocks,
                       .event = request.event,
                       .horizon = request.horizon};
  if (!request.blocks && result.promise) result.block_steps = result.promise->block_steps;
  result.trace_name = steps.trace.name();
  MonitorPass pass(request, steps.trace, steps.replayed, sink, result);
  pass.run(steps.trace, request.is_live, steps.companion ? steps.companion(pass.columns()) : nullptr);
  result.notes = result.scan.notes;
  weigh_episodes(result);
  compare_strays(steps.is_filtered, result);
  result.outcome = judge_alarms(result);
  if (result.scan.dropped_rows > 0)
    result.notes.push_back(fmt::format("Left out for a missing value: {}.", counted(result.scan.dropped_rows, "row")));
  if (result.block_steps) result.notes.emplace_back("Blocks stand in for episodes, so the limit is approximate.");
  pass.suspects().conclude(result);
  return result;
}

}  // namespace lpcheck
