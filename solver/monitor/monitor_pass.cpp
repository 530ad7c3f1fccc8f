#include "solver/monitor/monitor_pass.hpp"

#include <algorithm>

#include "lib/interpret/calibration.hpp"
#include "lib/model/runner.hpp"
#include "solver/monitor/conflicting_pairs.hpp"

namespace lpcheck {

MonitorPass::MonitorPass(const MonitorSettings& request, const MonitoredSteps& steps, const MonitorSink& sink,
                         MonitorResult& result)
    : steps_(steps),
      sink_(sink),
      result_(result),
      suspects_(result.file, steps.replayed),
      columns_(result.file.program.neuron_names()),
      broken_(result.detector.rules().bounds().size()) {
  choose_state_columns();
  std::vector<std::size_t> inputs;
  for (const std::string& name : suspects_.inputs()) inputs.push_back(column_for(name));
  suspects_.find_inputs_at(std::move(inputs));
  if (steps.trace.has(kStepColumn)) step_column_ = column_for(kStepColumn);
  if (request.event) {
    event_column_ = column_for(*request.event);
    forecaster_.emplace(request.horizon);
  }
  if (request.max_return_loss && steps.trace.has(kRewardColumn)) reward_column_ = column_for(kRewardColumn);
  steps.trace.require(columns_);

  const std::optional<Reference>& reference = result.detector.reference();
  // Rules that are calibrated for conflicts are not meant to hold the state.
  scores_rules_ = result.has_states && !(reference && promised_conflict_rate(result.file.program));
  if (scores_rules_) result.outside_steps = 0;
  if (!reference && !result.has_states) earlier_conflicts_ = earlier_conflicts(result.file);
  if (!reference) return;
  if (const std::optional<RewardModel>& model = reference->scores(result.has_states).reward) reward_model_ = &*model;
}

void MonitorPass::run(bool is_live) {
  const auto companion = steps_.companion ? steps_.companion(columns_) : nullptr;
  result_.scan = steps_.trace.scan({.columns = columns_, .live = is_live}, [&](const Batch& batch) {
    return [&, scores = score(batch), compare = companion ? companion(batch) : nullptr] {
      if (compare) compare();
      add(batch, scores);
    };
  });
  if (forecaster_) result_.forecast = std::move(*forecaster_).finish();
  if (!earlier_conflicts_.empty())
    result_.mean_conflicting_pairs = score_sum_ / static_cast<double>(result_.scan.steps);
  std::ranges::copy_if(broken_, std::back_inserter(result_.broken_bounds),
                       [](const BrokenBound& bound) { return bound.steps > 0; });
  std::ranges::stable_sort(result_.broken_bounds, std::greater(), &BrokenBound::steps);
}

std::vector<RewardTally> MonitorPass::episode_rewards() const {
  std::vector<RewardTally> seen = rewards_;
  std::erase_if(seen, [](const RewardTally& episode) { return episode.steps == 0; });
  return seen;
}

std::size_t MonitorPass::column_for(const std::string& name) { return place_columns({&name, 1}, columns_).front(); }

/// A trace with only some of the states is more likely misspelt than meant to have none, so all are then required.
void MonitorPass::choose_state_columns() {
  const std::vector<std::string>& states = result_.detector.rules().states();
  const std::vector<std::string> used = result_.detector.reference() ? states : result_.file.program.used_variables();
  result_.has_states =
      used.empty() || std::ranges::any_of(used, [&](const std::string& name) { return steps_.trace.has(name); });
  if (!result_.has_states) return;
  state_.resize(states.size());
  for (std::size_t s = 0; s < states.size(); ++s) {
    if (std::ranges::count(used, states[s]) > 0) state_columns_.emplace_back(s, column_for(states[s]));
  }
}

void MonitorPass::read_state(const Batch& batch, std::size_t row, std::vector<double>& state) const {
  for (const auto& [s, column] : state_columns_) state[s] = batch.columns[column][row];
}

std::vector<MonitorPass::ScoredRow> MonitorPass::score(const Batch& batch) const {
  const Detector& detector = result_.detector;

  std::vector<double> responses(detector.rules().neurons());
  std::vector<double> state(state_.size());
  std::vector<ScoredRow> rows(batch.rows);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    for (std::size_t n = 0; n < responses.size(); ++n) responses[n] = batch.columns[n][row];
    read_state(batch, row, state);
    ScoredRow& scored = rows[row];
    if (scores_rules_) scored.by_rules = detector.rules().score(responses, state);
    if (detector.reference()) {
      scored.score = detector.score(responses, state);
    } else {
      scored.score = result_.has_states ? scored.by_rules.value : conflicting_pairs(responses);
    }
    scored.fingerprint = fingerprint(responses, state);
    if (reward_model_ == nullptr) continue;
    const double polynomial = reward_model_->polynomial(result_.has_states ? state : responses);
    scored.reward = reward_model_->clipped(polynomial);
    scored.reward_clipped_off = std::max(scored.reward - polynomial, 0.0);
  }
  return rows;
}

double MonitorPass::conflicting_pairs(std::span<const double> responses) const {
  Bits inferred(earlier_conflicts_.size());
  std::size_t pairs = 0;
  for (std::size_t n = 0; n < responses.size(); ++n) {
    const RuleNumber rule = result_.detector.rules().infer(n, responses[n]);
    if (rule == kNoRule) continue;
    pairs += earlier_conflicts_[rule].count_both(inferred);
    inferred.set(rule);
  }
  return static_cast<double>(pairs);
}

void MonitorPass::add(const Batch& batch, const std::vector<ScoredRow>& rows) {
  suspects_.add_responses(batch);
  for (std::size_t row = 0, run = 0; row < batch.rows; ++row) {
    const bool by_episode = !batch.runs.empty();
    if (by_episode && row == batch.runs[run].end) ++run;
    enter_episode(by_episode ? batch.runs[run].episode : 0);
    if (by_episode && !result_.episodes[episode_].label) result_.episodes[episode_].label = batch.labels[run];
    add_step(batch, row, rows[row]);
  }
  if (sink_.flush) sink_.flush();
}

/// A new episode takes the test over from the step before it, so episodes that follow each other are one run, and short
/// ones add up. Interleaved ones each go on with their own, since their starts would otherwise pile up as one long bad
/// one.
void MonitorPass::enter_episode(std::size_t episode) {
  if (episode >= streams_.size()) {
    streams_.resize(episode + 1);
    rewards_.resize(episode + 1);
    result_.episodes.resize(episode + 1);
  }
  if (result_.episodes[episode].steps == 0) streams_[episode] = streams_[episode_];
  episode_ = episode;
}

void MonitorPass::add_step(const Batch& batch, std::size_t row, const ScoredRow& scored) {
  // A fault too faint or too late to alarm is likeliest to be at such steps.
  constexpr double kUnusualScore = 2;
  const StepPlace place{
      batch.first_step + row, episode_,
      step_column_ ? batch.columns[*step_column_][row] : static_cast<double>(result_.episodes[episode_].steps)};
  const std::optional<Change> started = advance(streams_[episode_], place, scored);
  const SequentialTest& test = streams_[episode_].test;
  const bool is_distance = result_.settings().scores_distance;
  result_.ends_in_jump = is_distance && scored.score > kJumpRule.allowance;
  // A fall comes of a score that is high and still rising, and a recovery is as high on its way down.
  const MonitoredStep step{place,
                           scored.score,
                           is_distance ? 2 * scored.score - test.running_mean() : scored.score,
                           test.evidence(result_.settings()),
                           test.alarm().has_value(),
                           scored.by_rules.is_outside() ? scored.by_rules.bound : std::nullopt,
                           started ? &*started : nullptr};
  tally(step, scored);
  reward_evidence_.clipped_off += scored.reward_clipped_off;
  if (reward_column_)
    reward_evidence_.recorded = reward_evidence_.recorded.value_or(0) + batch.columns[*reward_column_][row];
  read_state(batch, row, state_);
  changed_.add(state_, scored.reward, test.age_of_change());
  suspects_.add_step(batch, row, scored.by_rules.is_outside() || scored.score > (is_distance ? kUnusualScore : 0));
  const bool has_event = event_column_ && batch.columns[*event_column_][row] != 0;
  if (forecaster_) forecaster_->add(episode_, step.forecast, step.alarms, has_event);
  result_.timeline.add({{step.score, step.broken_bound}, episode_, place.step, step.alarms ? 1U : 0U, has_event});
  if (sink_.take) sink_.take(result_, step);
}

std::optional<Change> MonitorPass::advance(Stream& stream, const StepPlace& place, const ScoredRow& scored) {
  constexpr std::size_t kMostChangesKept = 1000;
  SequentialTest& test = stream.test;
  test.step(result_.settings(), scored.score, scored.fingerprint);
  for (std::size_t k = 0; k < kSums; ++k) {
    if (test.ages()[k] <= 1) stream.sum_starts[k] = place;
  }
  if (test.dating_age() <= 1) stream.dating_start = place;
  if (test.repeats() <= 1) stream.first_repeat = place;
  if (test.repeats() == 0) ++result_.fresh_steps;

  const std::optional<ChangeKind> kind = test.alarm();
  if (kind == ChangeKind::kFrozen && !result_.first_frozen) result_.first_frozen = stream.first_repeat;
  if (!kind && stream.change) {
    if (*stream.change < result_.changes.size()) result_.changes[*stream.change].until = place;
    stream.change.reset();
  }
  if (!kind || stream.change) return std::nullopt;
  Change change{*kind, kind == ChangeKind::kFrozen ? stream.first_repeat : place, place};
  for (std::size_t k = 0; k < kSums && kind < ChangeKind::kFrozen; ++k) {
    if (test.ages()[k] == test.age_of_change()) change.since = stream.sum_starts[k];
  }
  if (kind < ChangeKind::kFrozen && test.dating_age() == test.age_of_change()) change.since = stream.dating_start;
  stream.change = result_.change_count++;
  if (result_.changes.size() < kMostChangesKept) result_.changes.push_back(change);
  return change;
}

void MonitorPass::tally(const MonitoredStep& step, const ScoredRow& scored) {
  MonitoredEpisode& episode = result_.episodes[episode_];
  ++episode.steps;
  episode.peak_score = std::max(episode.peak_score, step.score);
  result_.peak_evidence = std::max(result_.peak_evidence, step.evidence);
  result_.last_evidence = step.evidence;
  rewards_[episode_].add(scored.reward);
  score_sum_ += step.score;
  if (step.alarms) {
    ++result_.alarms;
    ++episode.alarms;
    if (!episode.first_alarm) episode.first_alarm = step.place.step;
  }
  if (scored.by_rules.bound) ++result_.bounded_steps;
  if (result_.outside_steps && scored.by_rules.is_outside()) ++*result_.outside_steps;
  if (step.broken_bound) {
    BrokenBound& broken = broken_[*step.broken_bound];
    broken = {*step.broken_bound, broken.steps + 1, std::max(broken.peak_score, scored.by_rules.value)};
  }
}

}  // namespace lpcheck
