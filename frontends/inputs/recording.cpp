#include "frontends/inputs/recording.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Networks compute in float32, so further digits would be noise.
void append_as_float32(std::vector<double>& row, const std::vector<double>& values) {
  for (const double value : values) {
    if (!(std::abs(value) <= std::numeric_limits<float>::max()))
      refuse("the policy gives {}, which a trace cannot hold; check --observation and the states", value);
    row.push_back(widen_by_decimal(static_cast<float>(value)));
  }
}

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

/// Feeds states through an observation map and a policy, one at a time.
class StateRecorder {
 public:
  StateRecorder(const PolicyFile& file, const BoundInputs& inputs, const std::vector<std::string>& kept,
                RecordSink& sink)
      : task_(known_task(file.policy)),
        map_(inputs.map),
        observer_(map_.graph, {&map_.observation, 1}, 1),
        actor_(file.policy, 1),
        sink_(sink) {
    std::vector<std::string> columns = recorded_columns(
        file.policy, map_.states, task_ != nullptr && task_->discrete ? 1 : inputs.binding.action_width);
    columns.insert(columns.end(), kept.begin(), kept.end());
    sink.begin(columns);
  }

  /// An empty memory starts an episode.
  void record(std::string_view episode, double step, std::vector<double> row, std::vector<double>& memory,
              std::span<const std::string> kept = {}) {
    std::ranges::copy(row, observer_.values(Graph::kInputNode).begin());
    observer_.forward();
    actor_.observe(0, observer_.values(map_.observation));
    actor_.start_episode(0);
    actor_.recall(0, memory);
    actor_.step();
    memory = actor_.memory(0);
    append_as_float32(row, actor_.responses(0));
    append_as_float32(row, task_ != nullptr ? task_->action_for(actor_.output(0)) : actor_.output(0));
    sink_.add(episode, step, row, kept);
  }

 private:
  const Task* task_;
  ObservationMap map_;
  Tape<double> observer_;
  Actor actor_;
  RecordSink& sink_;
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

void MemorySink::begin(const std::vector<std::string>& columns) {
  names_ = {kEpisodeColumn, kStepColumn};
  names_.insert(names_.end(), columns.begin(), columns.end());
  columns_.assign(names_.size(), {});
}

void MemorySink::add(std::string_view episode, double step, std::span<const double> values,
                     std::span<const std::string> /*texts*/) {
  columns_[0].push_back(std::stod(std::string(episode)));
  columns_[1].push_back(step);
  for (std::size_t c = 0; c < values.size(); ++c) columns_[c + 2].push_back(values[c]);
}

TraceSource MemorySink::trace(const std::string& name) && {
  return {.tables = {std::make_shared<MemoryTable>(name, names_, std::move(columns_))}};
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
    for (std::size_t t = 0; t < steps.size(); ++t) {
      std::vector<double> row;
      for (const auto* part : {&steps[t].state, &steps[t].responses, &steps[t].action}) append_as_float32(row, *part);
      append_as_float32(row, {steps[t].reward});
      total += steps[t].reward;
      sink.add(std::to_string(episode), static_cast<double>(t), row, {});
    }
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
  StateRecorder recorder(file, inputs, picked(trace.columns(), kept), sink);
  std::vector<std::string> columns = states;
  const bool has_step = trace.has(kStepColumn);
  if (has_step) columns.push_back(kStepColumn);

  struct Course {
    std::vector<double> memory;
    std::optional<double> last_step;
  };
  std::map<std::size_t, Course> courses;
  const auto record_run = [&](const Batch& batch, const EpisodeRun& run, std::string_view label) {
    Course& course = courses[run.episode];
    for (std::size_t row = run.begin; row < run.end; ++row) {
      const double step = has_step ? batch.columns.back()[row] : course.last_step.value_or(-1) + 1;
      if (recurrent && course.last_step >= step)
        refuse("{}: the step goes backwards within an episode, which a recurrent policy cannot follow",
               batch.where(row));
      course.last_step = step;
      std::vector<double> state;
      for (std::size_t s = 0; s < states.size(); ++s) state.push_back(batch.columns[s][row]);
      recorder.record(label, step, std::move(state), course.memory,
                      kept.empty() ? std::vector<std::string>() : picked(batch.texts[row], kept));
    }
  };
  const ScanSummary scan = trace.scan({.columns = columns, .texts = !kept.empty()}, [&](const Batch& batch) {
    return [&] {
      if (batch.runs.empty()) record_run(batch, {0, batch.rows, 0}, "0");
      for (std::size_t r = 0; r < batch.runs.size(); ++r) record_run(batch, batch.runs[r], batch.labels[r]);
    };
  });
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
  StateRecorder recorder(file, inputs, {}, sink);
  states = inputs.map.states;
  box.require_among(states);
  std::vector<std::pair<double, double>> ranges;
  for (const std::string& name : states) {
    const std::optional<Interval> range = box.range(name);
    if (!range) refuse("--box has no range for {}", quote(name));
    ranges.emplace_back(range->low->value.to_double(), range->high->value.to_double());
  }
  Random random(plan.seed);
  for (std::uint64_t sample = 0; sample < plan.count; ++sample) {
    std::vector<double> state;
    for (const auto& [low, high] : ranges)
      state.push_back(std::clamp(widen_by_decimal(static_cast<float>(random.uniform(low, high))), low, high));
    std::vector<double> memory;
    recorder.record(std::to_string(sample), 0, std::move(state), memory);
  }
  return {inputs.binding, plan.count, 0, states};
}

}  // namespace lpcheck
