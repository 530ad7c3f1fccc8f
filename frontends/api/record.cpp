#include "frontends/api/record.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <set>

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

std::optional<std::string> setting_of(const std::map<std::string, std::string>& settings, const std::string& key) {
  return settings.contains(key) ? std::optional(settings.at(key)) : std::nullopt;
}

void require_no_camera(const PolicyFile& file) {
  if (const Task* task = known_task(file.policy); task != nullptr && task->camera)
    refuse("{} sees through a camera, so states alone cannot drive it; leave out --trace and --sample", file.name);
}

/// Feeds states through an observation map and a policy, one at a time.
class StateRecorder {
 public:
  StateRecorder(const PolicyFile& file, std::vector<std::string> states, const std::optional<std::string>& observation,
                RecordSink& sink)
      : task_(known_task(file.policy)),
        map_(observation_map_for(file, std::move(states), observation)),
        observer_(map_.graph, {&map_.observation, 1}, 1),
        actor_(file.policy, 1),
        sink_(sink) {
    const Graph& graph = file.policy.graph;
    sink.begin(recorded_columns(file.policy, map_.states,
                                task_ != nullptr && task_->discrete ? 1 : graph.width(file.policy.action)));
  }

  [[nodiscard]] const std::vector<std::string>& states() const { return map_.states; }

  /// An empty memory starts an episode.
  void record(std::string_view episode, double step, std::vector<double> row, std::vector<double>& memory) {
    std::ranges::copy(row, observer_.values(Graph::kInputNode).begin());
    observer_.forward();
    actor_.observe(0, observer_.values(map_.observation));
    actor_.start_episode(0);
    actor_.recall(0, memory);
    actor_.step();
    memory = actor_.memory(0);
    append_as_float32(row, actor_.responses(0));
    append_as_float32(row, task_ != nullptr ? task_->action_for(actor_.output(0)) : actor_.output(0));
    sink_.add(episode, step, row);
  }

 private:
  const Task* task_;
  ObservationMap map_;
  Tape<double> observer_;
  Actor actor_;
  RecordSink& sink_;
};

std::vector<std::string> default_states(const Policy& policy, const Trace& trace) {
  if (const Task* task = known_task(policy)) return task->state_names;
  std::vector<std::string> names = trace.columns();
  std::erase_if(names, [](const std::string& name) {
    return fnmatch("@(|episode|step|reward|[za]+([0-9]))", lower_case(name).c_str(), FNM_EXTMATCH) == 0;
  });
  return names;
}

}  // namespace

void MemorySink::begin(const std::vector<std::string>& columns) {
  names_ = {kEpisodeColumn, kStepColumn};
  names_.insert(names_.end(), columns.begin(), columns.end());
  columns_.assign(names_.size(), {});
}

void MemorySink::add(std::string_view episode, double step, std::span<const double> values) {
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
  Task task =
      make_task(plain.name, {model, plain.camera ? setting_of(file.policy.provenance, "camera") : std::nullopt});
  if (task.observations != file.policy.graph.inputs()) {
    refuse("{} takes {}, but {} gives {}", file.name, counted(file.policy.graph.inputs(), "input"), task.name,
           task.observations);
  }
  return task;
}

std::vector<std::string> task_warnings(const PolicyFile& file, const Task& task) {
  if (file.policy.environment != task.name ||
      setting_of(file.policy.provenance, "model") == setting_of(task.variant, "model")) {
    return {};
  }
  return {fmt::format("{} was trained on another model than this", file.name)};
}

RecordSummary record_episodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan, RecordSink& sink) {
  std::vector<std::string> columns = recorded_columns(file.policy, task.state_names, task.discrete ? 1 : task.actions);
  columns.push_back(kRewardColumn);
  sink.begin(columns);
  RecordSummary summary{.states = task.state_names};
  roll_out(file.policy, task, plan, {}, [&](std::size_t episode, const std::vector<RecordedStep>& steps) {
    double& total = summary.returns.emplace_back();
    for (std::size_t t = 0; t < steps.size(); ++t) {
      std::vector<double> row;
      for (const auto* part : {&steps[t].state, &steps[t].responses, &steps[t].action}) append_as_float32(row, *part);
      append_as_float32(row, {steps[t].reward});
      total += steps[t].reward;
      sink.add(std::to_string(episode), static_cast<double>(t), row);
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
  StateRecorder recorder(file,
                         mapping.states        ? trace.match(*mapping.states, "--state")
                         : mapping.observation ? std::vector<std::string>()
                                               : default_states(file.policy, trace),
                         mapping.observation, sink);
  std::vector<std::string> columns = recorder.states();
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
      for (std::size_t s = 0; s < recorder.states().size(); ++s) state.push_back(batch.columns[s][row]);
      recorder.record(label, step, std::move(state), course.memory);
    }
  };
  const ScanSummary scan = trace.scan({columns}, [&](const Batch& batch) {
    return [&] {
      if (batch.runs.empty()) record_run(batch, {0, batch.rows, 0}, "0");
      for (std::size_t r = 0; r < batch.runs.size(); ++r) record_run(batch, batch.runs[r], batch.labels[r]);
    };
  });
  return {scan.steps, scan.dropped_rows, recorder.states()};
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
    states = listed_names(*mapping.states);
  } else if (!box.covers_all()) {
    states = box.names();
  } else if (!mapping.observation) {
    states = task != nullptr ? task->state_names : numbered_names("s", file.policy.graph.inputs());
  }
  StateRecorder recorder(file, states, mapping.observation, sink);
  states = recorder.states();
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
  return {plan.count, 0, states};
}

}  // namespace lpcheck
