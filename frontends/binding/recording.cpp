#include "frontends/binding/recording.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lib/model/runner.hpp"
#include "lib/support/error.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::vector<std::string> recorded_columns(const Policy& policy, std::vector<std::string> columns, std::size_t actions) {
  std::ranges::copy(numbered_names("z", policy.layer().neurons.size()), std::back_inserter(columns));
  std::ranges::copy(numbered_names("a", actions), std::back_inserter(columns));
  std::set<std::string> seen{kEpisodeColumn, kStepColumn};
  for (const std::string& name : columns) {
    if (!seen.insert(name).second) refuse("a state is named {}, as a recorded column is; rename it", quote(name));
  }
  return columns;
}

/// The responses and then the actions, at given states.
struct Recorder {
  explicit Recorder(const BoundPolicy& policy)
      : network(policy.graph_over(policy.states)), runner(network.graph, outputs_of(network)) {}

  static std::vector<Slot> outputs_of(const PolicyGraph& network) {
    std::vector<Slot> slots = network.responses;
    slots.insert(slots.end(), network.actions.begin(), network.actions.end());
    return slots;
  }

  /// The first columns are the states.
  [[nodiscard]] std::vector<RecordedRow> rows_of(const Columns& columns, const Columns& outputs,
                                                 std::size_t count) const {
    std::vector<RecordedRow> rows(count);
    std::vector<double> values(outputs.size());
    for (std::size_t row = 0; row < count; ++row) {
      rows[row].given.resize(network.graph.inputs());
      for (std::size_t s = 0; s < network.graph.inputs(); ++s) rows[row].given[s] = columns[s][row];
      for (std::size_t c = 0; c < outputs.size(); ++c) values[c] = outputs[c][row];
      rows[row].add_computed(values);
    }
    return rows;
  }

  PolicyGraph network;
  Runner runner;
};

/// Gives each row its episode, and its step: the log's own, or else counted in `taken`.
void number_rows(Batch& batch, std::optional<std::size_t> step_column, std::map<std::size_t, double>& taken,
                 std::vector<RecordedRow>& rows) {
  const std::vector<EpisodeRun> runs = episode_runs(batch);
  for (std::size_t r = 0; r < runs.size(); ++r) {
    double& next_step = taken[runs[r].episode];
    for (std::size_t row = runs[r].begin; row < runs[r].end; ++row) {
      rows[row].episode = batch.labels.empty() ? "0" : batch.labels[r];
      rows[row].step = step_column ? batch.columns[*step_column][row] : next_step++;
      if (!batch.texts.empty()) rows[row].texts = std::move(batch.texts[row]);
    }
  }
}

/// Whether `record` writes such a column anew, or it is a nameless index.
bool is_rewritten(const std::string& column) {
  const std::string name = lower_case(column);
  const bool is_output = name.size() > 1 && (name[0] == 'z' || name[0] == 'a') &&
                         name.find_first_not_of("0123456789", 1) == std::string::npos;
  return is_output || name.empty() || name == kEpisodeColumn || name == kStepColumn;
}

/// The positions of the trace's columns that are neither states nor written anew.
std::vector<std::size_t> kept_columns(const Trace& trace, const std::vector<std::string>& states) {
  const std::vector<std::size_t> of_states = locate_columns(*trace.tables().front(), states);
  std::vector<std::size_t> kept;
  for (std::size_t c = 0; c < trace.columns().size(); ++c) {
    if (!is_rewritten(trace.columns()[c]) && std::ranges::count(of_states, c) == 0) kept.push_back(c);
  }
  return kept;
}

std::vector<std::string> picked(const std::vector<std::string>& all, const std::vector<std::size_t>& positions) {
  std::vector<std::string> some;
  for (const std::size_t position : positions) some.push_back(all[position]);
  return some;
}

/// Cells can be passed on only if every file has the first one's columns.
bool can_pass_on_cells(const Trace& trace) {
  return std::ranges::all_of(trace.tables(), [&](const auto& table) { return table->columns() == trace.columns(); }) ||
         trace.has_all(trace.columns());
}

}  // namespace

RecordSummary record_episodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan, RecordSink& sink) {
  RecordSummary summary{.binding = bind_to_task(file, task),
                        .states = task.state_names,
                        .has_rewards = task.has_rewards,
                        .tells_failures = task.robot != nullptr};
  std::vector<std::string> columns = recorded_columns(file.policy, task.state_names, task.discrete ? 1 : task.actions);
  if (task.has_rewards) columns.push_back(kRewardColumn);
  sink.begin(columns);
  roll_out(file.policy, task, plan, {}, [&](std::size_t episode, const std::vector<RecordedStep>& steps) {
    std::vector<RecordedRow> rows;
    for (const RecordedStep& step : steps) {
      RecordedRow& row = rows.emplace_back(RecordedRow{std::to_string(episode), static_cast<double>(rows.size())});
      for (const auto* part : {&step.state, &step.responses, &step.action}) row.add_computed(*part);
      if (task.has_rewards) row.add_computed({&step.reward, 1});
    }
    sink.add(rows);
    summary.episodes.add(steps);
    summary.steps += steps.size();
  });
  return summary;
}

RecordSummary record_states(const NetworkRequest& network, const TraceSource& source, RecordSink& sink) {
  const Trace trace = open_log(network.policy, source);
  BoundInputs bound = bind_policy(network, {.log = &trace, .takes_any_driver = network.reads_states_by_name()});
  std::vector<std::size_t> kept = kept_columns(trace, bound.states);
  if (!kept.empty() && !can_pass_on_cells(trace)) {
    bound.binding.cautions.push_back(fmt::format("the files of the trace have different columns, so {} are left out",
                                                 abridge(picked(trace.columns(), kept))));
    kept.clear();
  }
  std::vector<std::string> columns = recorded_columns(network.policy.policy, bound.states, bound.action_width());
  // What another driver earned is no return of this policy's.
  const bool has_other_driver =
      network.disowns_log() || (bound.reproduction && !bound.reproduction->actions_differing.empty());
  for (const std::string& name : picked(trace.columns(), kept))
    columns.push_back(has_other_driver && lower_case(name) == kRewardColumn ? "recorded_" + name : name);
  // The header comes first, and must keep what the reader has to assume.
  trace.note_assumptions(bound.states);
  sink.begin(columns);

  const Recorder recorder(bound);
  ScanRequest request{.texts = kept};
  TraceRun run(recorder.runner, trace, bound.states, request.columns);
  std::optional<std::size_t> step_column;
  if (trace.has(kStepColumn)) step_column = place_columns({&kStepColumn, 1}, request.columns).front();
  std::map<std::size_t, double> taken;
  const ScanSummary scan = trace.scan(request, [&](Batch& batch) {
    return run.visit(batch, [&](const Columns& outputs) {
      return [&, rows = recorder.rows_of(batch.columns, outputs, batch.rows)]() mutable {
        number_rows(batch, step_column, taken, rows);
        run_isolated([&] { sink.add(rows); });
      };
    });
  });
  return {bound.binding, scan.steps, scan.dropped_rows, bound.states, {}, bound.reproduction};
}

RecordSummary record_samples(const NetworkRequest& network, std::uint64_t count, std::uint64_t seed, RecordSink& sink) {
  const Task* task = known_task(network.policy.policy);
  if (count == 0) refuse("--sample must be at least 1");
  if (!network.box && task == nullptr)
    refuse("--sample needs --box, such as 'x=-1:1,y=0:2', or '-1:1' for every input");
  const BoundInputs bound = bind_policy(network);
  sink.begin(recorded_columns(network.policy.policy, bound.states, bound.action_width()));

  const BoxOption box(network.box ? *network.box : task->state_box);
  box.require_among(bound.states);
  std::vector<std::pair<double, double>> ranges;
  for (const std::string& name : bound.states) {
    const std::optional<Interval> range = box.range(name);
    if (!range) refuse("--box has no range for {}", quote(name));
    ranges.emplace_back(range->low->value.to_double(), range->high->value.to_double());
  }
  Random random(seed);
  const Recorder recorder(bound);
  for (std::uint64_t first = 0; first < count; first += kSliceRows) {
    const std::size_t size = std::min<std::uint64_t>(kSliceRows, count - first);
    Columns states(ranges.size());
    for (std::size_t at = 0; at < size * ranges.size(); ++at) {
      const auto [low, high] = ranges[at % ranges.size()];
      states[at % ranges.size()].push_back(
          std::clamp(widen_by_decimal(static_cast<float>(random.uniform(low, high))), low, high));
    }
    std::vector<RecordedRow> rows = recorder.rows_of(states, recorder.runner.at(states, size), size);
    for (std::size_t r = 0; r < size; ++r) rows[r].episode = std::to_string(first + r);
    sink.add(rows);
  }
  return {bound.binding, count, 0, bound.states};
}

}  // namespace lpcheck
