#include "frontends/inputs/recording.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "frontends/inputs/state_recorder.hpp"
#include "frontends/io/read_files.hpp"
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

void require_no_camera(const PolicyFile& file) {
  if (sees_images(file.policy))
    refuse("{} sees through a camera, so states alone cannot drive it; leave out --trace and --sample", file.name);
}

std::vector<std::string> columns_for_states(const Policy& policy, const BoundInputs& inputs,
                                            const std::vector<std::string>& kept) {
  const Task* task = known_task(policy);
  std::vector<std::string> columns =
      recorded_columns(policy, inputs.map.states, task != nullptr && task->discrete ? 1 : inputs.binding.action_width);
  columns.insert(columns.end(), kept.begin(), kept.end());
  return columns;
}

/// Turns a trace's batches into rows, and follows each episode's steps and memory from one batch to the next.
class EpisodeFollower {
 public:
  /// The first columns are the states, and any other is the step.
  EpisodeFollower(std::size_t states, bool recurrent) : states_(states), recurrent_(recurrent) {}

  /// Takes the batch's texts. `memories` gets each row's.
  std::vector<RecordedRow> rows_of(Batch& batch, std::vector<std::vector<double>*>& memories) {
    std::vector<RecordedRow> rows;
    const auto add_run = [&](const EpisodeRun& run, const std::string& label) {
      Course& course = courses_[run.episode];
      for (std::size_t row = run.begin; row < run.end; ++row) {
        const bool has_step = batch.columns.size() > states_;
        const double step = has_step ? batch.columns.back()[row] : course.last_step.value_or(-1) + 1;
        if (recurrent_ && course.last_step >= step)
          refuse("{}: the step goes backwards within an episode, which a recurrent policy cannot follow",
                 batch.where(row));
        course.last_step = step;
        RecordedRow& added = rows.emplace_back(RecordedRow{label, step, std::vector<double>(states_)});
        for (std::size_t s = 0; s < states_; ++s) added.given[s] = batch.columns[s][row];
        if (!batch.texts.empty()) added.texts = std::move(batch.texts[row]);
        memories.push_back(&course.memory);
      }
    };
    if (batch.runs.empty()) add_run({0, batch.rows, 0}, "0");
    for (std::size_t r = 0; r < batch.runs.size(); ++r) add_run(batch.runs[r], batch.labels[r]);
    return rows;
  }

 private:
  struct Course {
    std::vector<double> memory;
    std::optional<double> last_step;
  };

  std::size_t states_;
  bool recurrent_;
  std::map<std::size_t, Course> courses_;
};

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

std::vector<std::string> default_states(const Policy& policy, const Trace& trace) {
  if (const Task* task = known_task(policy)) return task->state_names;
  std::vector<std::string> names = trace.columns();
  std::erase_if(names, [](const std::string& name) { return is_rewritten(name) || lower_case(name) == kRewardColumn; });
  return names;
}

Task task_for(const PolicyFile& file, const std::optional<std::string>& name, const std::optional<std::string>& model) {
  if (!name && file.policy.environment.empty())
    refuse("{}: the file does not say its environment; give --env ({})", file.name, abridge(task_names()));
  if (!name && !model && file.policy.provenance.contains("model"))
    refuse("{}: it was trained on a model of your own; give it with --model, or --env for the bundled one", file.name);
  const Task& plain = find_task(name.value_or(file.policy.environment));
  const std::map<std::string, std::string>& settings = file.policy.provenance;
  const bool has_camera = plain.camera && settings.contains("camera");
  if (model) ReadFiles::note(*model);
  return make_task(plain.name, {model, has_camera ? std::optional(settings.at("camera")) : std::nullopt});
}

RecordSummary record_episodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan, RecordSink& sink) {
  RecordSummary summary{.binding = bind_to_task(file, task), .states = task.state_names};
  std::vector<std::string> columns = recorded_columns(file.policy, task.state_names, task.discrete ? 1 : task.actions);
  columns.push_back(kRewardColumn);
  sink.begin(columns);
  roll_out(file.policy, task, plan, {}, [&](std::size_t episode, const std::vector<RecordedStep>& steps) {
    double& total = summary.returns.emplace_back();
    std::vector<RecordedRow> rows;
    for (const RecordedStep& step : steps) {
      RecordedRow& row = rows.emplace_back(RecordedRow{std::to_string(episode), static_cast<double>(rows.size())});
      for (const auto* part : {&step.state, &step.responses, &step.action}) row.add_computed(*part);
      row.add_computed({&step.reward, 1});
      total += step.reward;
    }
    sink.add(rows);
    summary.steps += steps.size();
  });
  return summary;
}

RecordSummary record_states(const PolicyFile& file, const TraceSource& source, const StateMapping& mapping,
                            RecordSink& sink) {
  require_no_camera(file);
  const Trace trace = open_trace(source, Program(), Passes::kOne).trace;
  const bool recurrent = file.policy.graph.is_recurrent();
  if (recurrent && (source.where || source.files.drop_missing))
    refuse("{} is recurrent, so it must see every step: leave out --where and --drop-missing", file.name);
  BoundInputs inputs = bind_inputs(file,
                                   mapping.states        ? trace.match(*mapping.states, "--state")
                                   : mapping.observation ? std::vector<std::string>()
                                                         : default_states(file.policy, trace),
                                   mapping);
  const std::vector<std::string>& states = inputs.map.states;
  std::vector<std::size_t> kept = kept_columns(trace, states);
  if (!kept.empty() && !can_pass_on_cells(trace)) {
    inputs.binding.cautions.push_back(fmt::format("the files of the trace have different columns, so {} are left out",
                                                  abridge(picked(trace.columns(), kept))));
    kept.clear();
  }
  sink.begin(columns_for_states(file.policy, inputs, picked(trace.columns(), kept)));
  ScanRequest request{.columns = states, .texts = kept};
  if (trace.has(kStepColumn)) request.columns.push_back(kStepColumn);

  StateRecorder recorder(file.policy, inputs.map, known_task(file.policy));
  EpisodeFollower follower(states.size(), recurrent);
  const auto record_batch = [&](Batch& batch) {
    std::vector<std::vector<double>*> memories;
    std::vector<RecordedRow> rows = follower.rows_of(batch, memories);
    recorder.evaluate(rows, memories);
    sink.add(rows);
  };
  const ScanSummary scan =
      trace.scan(request, [&](Batch& batch) { return [&] { run_isolated([&] { record_batch(batch); }); }; });
  return {inputs.binding, scan.steps, scan.dropped_rows, states};
}

RecordSummary record_samples(const PolicyFile& file, const SamplePlan& plan, const StateMapping& mapping,
                             RecordSink& sink) {
  const Task* task = known_task(file.policy);
  require_no_camera(file);
  if (plan.count == 0) refuse("--sample must be at least 1");
  if (!plan.box && task == nullptr) refuse("--sample needs --box, such as 'x=-1:1,y=0:2', or '-1:1' for every input");
  const BoxOption box(plan.box ? *plan.box : task->state_box);
  std::vector<std::string> states;
  if (mapping.states) {
    states = split_list(*mapping.states);
  } else if (!box.covers_all()) {
    states = box.names();
  } else if (!mapping.observation) {
    states = task != nullptr ? task->state_names : numbered_names("s", file.policy.graph.inputs());
  }
  const BoundInputs inputs = bind_inputs(file, states, mapping);
  sink.begin(columns_for_states(file.policy, inputs, {}));
  states = inputs.map.states;
  box.require_among(states);
  std::vector<std::pair<double, double>> ranges;
  for (const std::string& name : states) {
    const std::optional<Interval> range = box.range(name);
    if (!range) refuse("--box has no range for {}", quote(name));
    ranges.emplace_back(range->low->value.to_double(), range->high->value.to_double());
  }
  Random random(plan.seed);
  StateRecorder recorder(file.policy, inputs.map, task);
  for (std::uint64_t first = 0; first < plan.count; first += kSliceRows) {
    std::vector<RecordedRow> rows(std::min<std::uint64_t>(kSliceRows, plan.count - first));
    std::vector<std::vector<double>> fresh(rows.size());
    std::vector<std::vector<double>*> memories;
    for (std::size_t r = 0; r < rows.size(); ++r) {
      rows[r].episode = std::to_string(first + r);
      for (const auto& [low, high] : ranges)
        rows[r].given.push_back(std::clamp(widen_by_decimal(static_cast<float>(random.uniform(low, high))), low, high));
      memories.push_back(&fresh[r]);
    }
    recorder.evaluate(rows, memories);
    sink.add(rows);
  }
  return {inputs.binding, plan.count, 0, states};
}

}  // namespace lpcheck
