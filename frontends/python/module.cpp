// lpcheck._core: the installed C++ interface as it is. The package beside this file makes it Python's.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "frontends/cpp/access.hpp"
#include "frontends/reports/binding.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"
#include "lpcheck/lpcheck.hpp"

namespace py = pybind11;

namespace lpcheck::api {
namespace {

using Text = std::optional<std::string>;
using Number = std::optional<double>;
using Count = std::optional<std::size_t>;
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
Trace trace_of_shards(std::size_t count, const py::function& run, const TraceOptions& options) {
  // Copies of the runner are made and dropped without the interpreter's lock, so they share one reference.
  const std::shared_ptr<py::function> shared(new py::function(run), [](const py::function* function) {
    const py::gil_scoped_acquire lock;
    delete function;
  });
  const auto runner = [shared](const Names& jobs, const std::function<void(const std::string&)>& accept) {
    const py::gil_scoped_acquire lock;
    for (const py::handle answer : (*shared)(std::vector<py::bytes>(jobs.begin(), jobs.end()))) {
      const auto bytes = answer.cast<std::string>();
      const py::gil_scoped_release unlock;
      accept(bytes);
    }
  };
  return Trace::from_shards(count, runner, options);
}

/// Steps a network through one episode after another, for recording it in an environment of Python's.
class SteppedNetwork {
 public:
  explicit SteppedNetwork(Network network) : network_(std::move(network)), actor_(file().policy, 1) {}

  [[nodiscard]] const Binding& binding() const { return file().binding; }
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
      .def_property_readonly("inputs",
                             [](const SteppedNetwork& actor) {
                               std::vector<std::pair<std::string, std::size_t>> inputs;
                               for (const Binding::Input& input : actor.binding().inputs)
                                 inputs.emplace_back(input.name, input.width);
                               return inputs;
                             })
      .def_property_readonly("binding", [](const SteppedNetwork& actor) { return binding_text(actor.binding()); })
      .def_property_readonly("warnings", [](const SteppedNetwork& actor) { return actor.binding().warnings(); })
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
  py::class_<TraceOptions>(module, "TraceOptions").def(py::init<Text, bool, std::optional<char>>());
  py::class_<Trace>(module, "Trace")
      .def_static("from_files", &Trace::from_files)
      .def_static("from_columns", &trace_of_columns)
      .def_static("from_shards", &trace_of_shards)
      .def("files", &Trace::files)
      .def("run_job", [](const Trace& trace, const std::string& job) {
        std::string answer;
        {
          const Unlocked unlocked;
          answer = trace.run_job(job);
        }
        return py::bytes(answer);
      });
  py::class_<NetworkOptions>(module, "NetworkOptions")
      .def(py::init<Text, Text, Text, Text, Text, Text, Text, Text, bool>());
  py::class_<Network>(module, "Network")
      .def_static("load", &Network::load, Long())
      .def_static("from_bytes", &Network::from_bytes, Long());
}

/// Options are given by position, in the order of their fields.
void bind_jobs(py::module_& module) {
  using MaybeTrace = std::optional<Trace>;
  py::class_<Result>(module, "Result")
      .def_property_readonly("exit_code", [](const Result& result) { return static_cast<int>(result.status); })
      .def_readonly("formats", &Result::formats)
      .def_property_readonly("program", [](const Result& result) { return result.program; })
      .def_readonly("warnings", &Result::warnings);
  py::class_<ExtractOptions>(module, "ExtractOptions")
      .def(py::init<std::string, std::string, Count, Number, Number, bool, bool, Count, std::uint64_t, Number>());
  py::class_<CheckOptions>(module, "CheckOptions")
      .def(py::init<MaybeTrace, std::map<std::string, double>, Names, Text, Text, Count, std::uint64_t, Number,
                    std::string>());
  py::class_<MetricsOptions>(module, "MetricsOptions").def(py::init<std::uint64_t, Number, std::string>());
  py::class_<QueryOptions>(module, "QueryOptions")
      .def(py::init<Text, MaybeTrace, std::optional<Network>, std::size_t, Number>());
  py::class_<ExplainOptions>(module, "ExplainOptions").def(py::init<Text, Text, MaybeTrace, bool, Number>());
  py::class_<CertifyOptions>(module, "CertifyOptions")
      .def(py::init<MaybeTrace, Number, Number, Number, Names, Count>());
  module.def("extract", &extract, Long());
  module.def("check", &check, Long());
  module.def("report", &report, Long());
  module.def("metrics", &metrics, Long());
  module.def("query", &query, Long());
  module.def("explain", &explain, Long());
  module.def("certify", &certify, Long());
}

}  // namespace
}  // namespace lpcheck::api

PYBIND11_MODULE(_core, module) {
  using namespace lpcheck::api;
  // Named for the package that shows them, in which pickle will look for them.
  py::register_exception<Error>(module, "Error", PyExc_ValueError).attr("__module__") = "lpcheck";
  py::register_exception<InternalError>(module, "InternalError", PyExc_RuntimeError).attr("__module__") = "lpcheck";
  module.def("version", &version);
  py::class_<lpcheck::ThreadLimit>(module, "ThreadLimit").def(py::init<std::size_t>());
  bind_inputs(module);
  bind_actor(module);
  bind_jobs(module);
}
