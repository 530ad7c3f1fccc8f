// lpcheck._core: the installed C++ interface as it is. The package beside this file makes it Python's.
#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "frontends/commands/registry.hpp"
#include "frontends/cpp/access.hpp"
#include "frontends/formats/python/process.hpp"
#include "frontends/formats/stored/program_file.hpp"
#include "frontends/report/binding.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"
#include "lpcheck/lpcheck.hpp"
#include "solver/check/gates.hpp"

namespace py = pybind11;

namespace lpcheck::api {
namespace {

using Names = std::vector<std::string>;

/// While it lives, other Python threads run, and Ctrl-C stops the job with the signal handler's own exception.
struct Unlocked {
  InterruptScope interrupts{[] {
    const py::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }};
  py::gil_scoped_release unlock{false};
};
using Long = py::call_guard<Unlocked>;

using Values = py::array_t<double, py::array::c_style | py::array::forcecast>;

Trace trace_of_columns(const std::vector<std::tuple<std::string, Values, bool, Names>>& given, const std::string& name,
                       const TraceOptions& options) {
  std::vector<Column> columns;
  for (const auto& [title, values, float32, labels] : given)
    columns.push_back({title, {values.data(), values.data() + values.size()}, float32, labels});
  return Trace::from_columns(std::move(columns), name, options);
}

/// `run` takes the jobs and gives an iterable of answers.
ShardRunner runner_of(const py::function& run) {
  // Copies of the runner are made and dropped without the interpreter's lock, so they share one reference.
  const std::shared_ptr<py::function> shared(new py::function(run), [](const py::function* function) {
    const py::gil_scoped_acquire lock;
    delete function;
  });
  return [shared](const Names& jobs, const std::function<void(const std::string&)>& accept) {
    const py::gil_scoped_acquire lock;
    for (const py::handle answer : (*shared)(std::vector<py::bytes>(jobs.begin(), jobs.end()))) {
      const auto bytes = answer.cast<std::string>();
      const py::gil_scoped_release unlock;
      accept(bytes);
    }
  };
}

Trace trace_of_shards(std::size_t count, const py::function& run, const TraceOptions& options) {
  return Trace::from_shards(count, runner_of(run), options);
}

py::bytes answer_of(const std::function<std::string()>& job) {
  std::string answer;
  {
    const Unlocked unlocked;
    answer = job();
  }
  return answer;
}

/// Steps a network through one episode after another, for recording it in an environment of Python's.
class SteppedNetwork {
 public:
  explicit SteppedNetwork(Network network) : network_(std::move(network)), actor_(file().policy, 1) {}

  [[nodiscard]] const Binding& binding() const { return file().binding; }
  [[nodiscard]] const Names& states() const { return file().policy.states; }
  /// With those that were open when the file was made.
  [[nodiscard]] std::vector<Assumption> open_assumptions() const {
    const AssumptionLog log(AssumptionLog::Reach::kKeptApart);
    AssumptionLog::note(binding().assumptions);
    note_kept_open(file().name, file().policy.provenance);
    return open_among(log.all());
  }
  void reset() { actor_.start_episode(0); }
  /// Gives the responses and the action.
  std::pair<std::vector<double>, std::vector<double>> step(const std::vector<double>& observation) {
    with_public_errors([&] { actor_.observe(0, observation); });
    actor_.step();
    return {actor_.responses(0), actor_.output(0)};
  }

 private:
  [[nodiscard]] const PolicyFile& file() const { return Access::data(network_).request.policy; }

  Network network_;
  Actor actor_;
};

void bind_actor(py::module_& module) {
  py::class_<SteppedNetwork>(module, "Actor")
      .def(py::init<Network>())
      .def("reset", &SteppedNetwork::reset)
      .def("step", &SteppedNetwork::step)
      .def_property_readonly("states", &SteppedNetwork::states)
      .def_property_readonly("state_names", [](const SteppedNetwork& actor) { return actor.binding().state_names; })
      .def_property_readonly("inputs",
                             [](const SteppedNetwork& actor) {
                               std::vector<std::pair<std::string, std::size_t>> inputs;
                               for (const Binding::Input& input : actor.binding().inputs)
                                 inputs.emplace_back(input.name, input.width);
                               return inputs;
                             })
      .def_property_readonly("binding", [](const SteppedNetwork& actor) { return binding_text(actor.binding()); })
      .def_property_readonly("warnings",
                             [](const SteppedNetwork& actor) {
                               Names all = actor.binding().cautions;
                               for (const Assumption& open : actor.open_assumptions()) all.push_back(open.message);
                               std::ranges::transform(all, all.begin(), with_keywords);
                               return all;
                             })
      .def_property_readonly("open_assumptions",
                             [](const SteppedNetwork& actor) {
                               Names keys;
                               for (const Assumption& open : actor.open_assumptions())
                                 keys.push_back(stored_name(open.kind));
                               return keys;
                             })
      .def_property_readonly("output_range", [](const SteppedNetwork& actor) {
        return actor.binding().squashed ? std::optional(std::pair(-1.0, 1.0)) : std::nullopt;
      });
}

void bind_inputs(py::module_& module) {
  py::class_<Program>(module, "Program")
      .def_static("load", &Program::load, Long())
      .def_static("parse", &Program::parse, Long())
      .def("save", &Program::save, Long())
      .def("text", &Program::text)
      .def("name", &Program::name)
      .def("states", &Program::states)
      .def("neurons", &Program::neurons)
      .def("rules", [](const Program& program, std::size_t neuron) {
        std::vector<std::pair<std::string, std::string>> rules;
        for (const Rule& rule : program.rules(neuron)) rules.emplace_back(rule.label, rule.formula);
        return rules;
      });
  py::class_<TraceOptions>(module, "TraceOptions")
      .def(py::init<>())
      .def_readwrite("where", &TraceOptions::where)
      .def_readwrite("drop_missing", &TraceOptions::drop_missing)
      .def_readwrite("decimal_mark", &TraceOptions::decimal_mark)
      .def_readwrite("hold", &TraceOptions::hold)
      .def_readwrite("episode_flags", &TraceOptions::episode_flags)
      .def_readwrite("time_axis", &TraceOptions::time_axis)
      .def_readwrite("steps_at", &TraceOptions::steps_at)
      .def_readwrite("episode_column", &TraceOptions::episode_column)
      .def_readwrite("max_age", &TraceOptions::max_age)
      .def_readwrite("max_dropped_share", &TraceOptions::max_dropped_share)
      .def_readwrite("last_episode", &TraceOptions::last_episode);
  py::class_<Trace>(module, "Trace")
      .def_static("from_files", &Trace::from_files)
      .def_static("from_columns", &trace_of_columns)
      .def_static("from_shards", &trace_of_shards)
      .def("files", &Trace::files)
      .def("run_job",
           [](const Trace& trace, const std::string& job) { return answer_of([&] { return trace.run_job(job); }); });

  py::class_<NetworkOptions>(module, "NetworkOptions")
      .def(py::init<>())
      .def_readwrite("layer", &NetworkOptions::layer)
      .def_readwrite("action", &NetworkOptions::action)
      .def_readwrite("state", &NetworkOptions::state)
      .def_readwrite("observation", &NetworkOptions::observation)
      .def_readwrite("box", &NetworkOptions::box)
      .def_readwrite("inputs", &NetworkOptions::inputs)
      .def_readwrite("memory", &NetworkOptions::memory)
      .def_readwrite("action_scale", &NetworkOptions::action_scale)
      .def_readwrite("no_batch", &NetworkOptions::no_batch);
  py::class_<Network>(module, "Network")
      .def_static("load", &Network::load, Long())
      .def_static("from_bytes", &Network::from_bytes, Long());
}

void bind_environment(py::module_& module) {
  using Numbers = std::vector<double>;
  py::class_<Environment::Step>(module, "Step").def(py::init<Numbers, Numbers, double, bool>());
  py::class_<Environment>(module, "Environment")
      .def(py::init<std::string, Names, std::size_t, std::size_t, Numbers, Numbers, decltype(Environment::reset),
                    decltype(Environment::step)>());
  py::class_<Cluster>(module, "Cluster")
      .def(py::init([](const py::function& run) { return std::make_unique<Cluster>(runner_of(run)); }))
      .def_static("run_job", [](const std::string& job) { return answer_of([&] { return Cluster::run_job(job); }); });
}

const char* type_name(Option::Type type) {
  using enum Option::Type;
  switch (type) {
    case kFlag: return "flag";
    case kCount: return "count";
    case kNumber: return "number";
    case kList: return "list";
    case kMapping: return "mapping";
    case kRanges: return "ranges";
    case kPath: return "path";
    case kOutput: return "output";
    case kProgram: return "program";
    case kTrace: return "trace";
    case kPolicy: return "policy";
    case kProgramOrPolicy: return "program or policy";
    case kAnyFile: return "any file";
    case kEnvironment: return "environment";
    case kText: break;
  }
  return "text";
}

/// What each job declares, from which the package makes its functions.
py::list describe_commands() {
  using pybind11::literals::operator""_a;
  py::list commands;
  for (const auto& job : all_jobs()) {
    py::list options;
    for (const Option& option : job->options().all()) {
      options.append(py::dict("name"_a = option.name, "keyword"_a = keyword_of(option.name),
                              "help"_a = with_keywords(option.help_with_default()), "type"_a = type_name(option.type),
                              "default"_a = option.default_value, "required"_a = option.need == Option::Need::kAlways,
                              "positional"_a = option.is_positional, "repeats"_a = option.repeats,
                              "choices"_a = option.choices,
                              "is_gate"_a = std::ranges::count(all_gates(), option.name, &Gate::name) > 0));
    }
    commands.append(
        py::dict("name"_a = job->description().name, "summary"_a = job->description().summary, "options"_a = options));
  }
  return commands;
}

Result run_with_objects(const std::string& command, const std::vector<std::pair<std::string, py::object>>& given,
                        const std::function<void(const std::string&)>& progress) {
  std::vector<Argument> arguments;
  for (const auto& [name, value] : given) {
    if (py::isinstance<Program>(value)) {
      arguments.push_back({name, value.cast<Program>()});
    } else if (py::isinstance<Trace>(value)) {
      arguments.push_back({name, value.cast<Trace>()});
    } else if (py::isinstance<Network>(value)) {
      arguments.push_back({name, value.cast<Network>()});
    } else if (py::isinstance<Environment>(value)) {
      arguments.push_back({name, value.cast<Environment>()});
    } else {
      arguments.push_back({name, value.cast<std::string>()});
    }
  }
  const Unlocked unlocked;
  return run_command(command, arguments, progress);
}

void bind_jobs(py::module_& module) {
  py::class_<Result>(module, "Result")
      .def_property_readonly("exit_code", [](const Result& result) { return static_cast<int>(result.status); })
      .def_readonly("formats", &Result::formats)
      .def_property_readonly("program", [](const Result& result) { return result.program; })
      .def_readonly("warnings", &Result::warnings);
  module.def("commands", &describe_commands);
  module.def("run_command", &run_with_objects, py::arg("command"), py::arg("arguments"),
             py::arg("progress") = py::none());
}

}  // namespace
}  // namespace lpcheck::api

PYBIND11_MODULE(_core, module) {
  using namespace lpcheck::api;
  // Named for the package that shows them, in which pickle will look for them.
  py::register_exception<Error>(module, "Error", PyExc_ValueError).attr("__module__") = "lpcheck";
  py::register_exception<InternalError>(module, "InternalError", PyExc_RuntimeError).attr("__module__") = "lpcheck";
  if (const py::object python = py::module_::import("sys").attr("executable"); !python.is_none())
    lpcheck::prefer_python(py::module_::import("os").attr("fsencode")(python).cast<std::string>());
  module.def("version", &version);
  py::class_<lpcheck::ThreadLimit>(module, "ThreadLimit").def(py::init<std::size_t>());
  bind_inputs(module);
  bind_actor(module);
  bind_environment(module);
  bind_jobs(module);
}
