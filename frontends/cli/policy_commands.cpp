#include <fmt/core.h>

#include <cmath>

#include "frontends/cli/gated_command.hpp"
#include "frontends/inputs/episodes.hpp"
#include "frontends/io/read_files.hpp"
#include "frontends/jobs/run/run_directory.hpp"
#include "frontends/reports/binding.hpp"
#include "frontends/reports/html.hpp"
#include "frontends/reports/json.hpp"
#include "frontends/reports/paths.hpp"
#include "frontends/reports/policies.hpp"
#include "frontends/reports/text.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

/// Adds a policy, and episodes to run it on, to a kind of command.
template <typename Base>
class WithPolicy : public Base {
 protected:
  using Base::Base;

  void add_policy_options() {
    this->add("POLICY", "POLICY", path, "A .policy or .onnx file").required();
    this->add("--env", "ENV", environment, "The task to run it in (default: the one that it was trained in)")
        .one_of(task_names());
    this->add("--model", "MODEL.xml", model, "For halfcheetah: your own MJCF file in place of the bundled model");
    this->add("--episodes", "N", plan.episodes, "How many episodes (default 50)");
    this->add("--seed", "N", plan.seed, "The seed of their starts (default 0)");
    this->add_binding_options(binding);
  }

  std::string path;
  BindingOptions binding;
  std::optional<std::string> model;
  std::optional<std::string> environment;
  EpisodePlan plan;
};

class RecordCommand : public WithPolicy<Command> {
 public:
  RecordCommand()
      : WithPolicy("record", "Write a trace of a policy's states and responses",
                   "policy.onnx --env pendulum -o train.csv") {
    add_policy_options();
    add("-o,--output", "OUT.csv", output_, "The trace to write; - is standard output");
    add_trace(trace_, "Take the states from a trace instead");
    add("--sample", "N", samples_, "Draw N states from --box instead");
    add("--box", "x=LOW:HIGH,...", box_, "The states' ranges; one without a name is for all others");
    add("--state", "COLS", mapping_.states, "The state's columns, in the order of the network's inputs");
    add("--observation", "EXPRESSIONS", mapping_.observation,
        "The network's inputs in terms of the state, such as 'cos(theta),sin(theta),theta_dot'");
    flag("--list-layers", list_, "Only list the layers that could be interpreted");
  }

  Status run() override {
    if (list_) {
      const PolicyFile file = load_policy(path, binding);
      warn(file.binding.warnings());
      emit(wants_json() ? layers_json(file) : layers_text(file));
      return Status::kPass;
    }
    validate();
    const PolicyFile file = load_policy(path, binding);
    CsvSink sink(output_);
    const RecordSummary summary = trace_.given() ? record_states(file, trace_, mapping_, sink)
                                  : samples_     ? record_samples(file, {*samples_, box_, plan.seed}, mapping_, sink)
                                             : record_episodes(file, task_for(file, environment, model), plan, sink);
    sink.commit();
    warn(summary.binding.warnings());
    if (output_ == "-") tell(binding_text(summary.binding));
    if (output_ != "-") emit(wants_json() ? json_text(summary, output_) : to_text(summary, output_));
    return Status::kPass;
  }

 private:
  void validate() const {
    if (output_.empty()) refuse("--output is required (see lpcheck record --help)");
    if ((trace_.given() ? 1 : 0) + (samples_ ? 1 : 0) + (environment || model ? 1 : 0) > 1)
      refuse("give only one of --env (or --model), --trace and --sample");
    if ((box_ && !samples_) || (trace_.where && !trace_.given()))
      refuse("--box goes with --sample, and --where with --trace");
    if ((mapping_.states || mapping_.observation) && !trace_.given() && !samples_) {
      refuse(
          "an environment gives its own state and observation; --state and --observation go with --trace or --sample");
    }
    for (const std::string& file : trace_.files.expanded()) ReadFiles::note(file);
  }

  std::string output_;
  TraceSource trace_;
  std::optional<std::uint64_t> samples_;
  std::optional<std::string> box_;
  StateMapping mapping_;
  bool list_ = false;
};

class AblateCommand : public WithPolicy<Command> {
 public:
  AblateCommand()
      : WithPolicy("ablate", "Silence neurons and see what the closed loop loses", "policy.onnx --env pendulum") {
    add_policy_options();
    add(
        "--neurons", "z0,z1", "Silence these together; may repeat (default: each neuron in turn)",
        [this](const std::string& list) { request_.sets.push_back(list); }, Option::Count::kRepeated);
    add("--at", "VALUE", "What a silenced neuron is held at (default zero)", [this](const std::string& value) {
      request_.at_mean = value == "mean";
    }).one_of({"zero", "mean"});
    add("--program", "PROGRAM", program_, "The rules to show (default: extracted from these episodes)");
    add("--plot", "OUT.svg", plot_, "For driving: draw the path of the first episode without each neuron");
    add_timeout(request_.timeout);
  }

  Status run() override {
    const PolicyFile file = load_policy(path, binding);
    request_.plan = plan;
    if (program_) request_.program = load_program(*program_);
    std::optional<OutputFile> picture;
    if (plot_) {
      picture.emplace(*plot_);
      request_.paths = true;
    }
    const AblateResult result = ablate(file, task_for(file, environment, model), request_);
    warn(result.binding.warnings());
    if (picture) {
      picture->write(paths_svg(result));
      picture->commit();
    }
    if (plot_ != "-") emit(wants_json() ? json_text(result) : to_text(result));
    return Status::kPass;
  }

 private:
  AblateRequest request_;
  std::optional<std::string> program_;
  std::optional<std::string> plot_;
};

class RunCommand : public WithPolicy<GatedCommand> {
 public:
  RunCommand()
      : WithPolicy("run", "Record a policy, extract its rules, and validate them on fresh episodes",
                   "ncp.policy -o results") {
    add_policy_options();
    add("-o,--output", "DIR", directory_, "Where to write the traces, the program, the measures and the report")
        .required();
    add_tree_options(options_);
    options_.tree.alpha = NAN;  // which no user can give, so it stands for the task's own
    add_gate_options();
  }

  Status run() override {
    CheckRequest checking = gated_request();
    const PolicyFile file = load_policy(path, binding);
    const Task task = task_for(file, environment, model);
    if (std::isnan(options_.tree.alpha)) {
      options_.tree.alpha = extraction_options_for(task).tree.alpha;
      if (task.ccp_alpha) tell(fmt::format("--ccp-alpha is {}, the paper's for {}\n", *task.ccp_alpha, task.name));
    }
    options_.validate();
    const Binding bound = bind_to_task(file, task);
    warn(bound.warnings());
    if (checking.gates.baseline) ReadFiles::note(*checking.gates.baseline);
    RunDirectory directory(directory_);
    const auto recorded = [&](const std::string& name, std::uint64_t seed) {
      directory.write(name, [&](const std::string& target) {
        CsvSink sink(target);
        record_episodes(file, task, {plan.episodes, seed}, sink);
        sink.commit();
      });
      return TraceSource{{{directory.path(name)}}};
    };
    const auto write = [&](const std::string& name, const std::string& text) {
      directory.write(name, [&](const std::string& target) { write_file(target, text); });
    };

    const ExtractResult fitted = extract(
        {recorded("train.csv", plan.seed), join(task.state_names, ","), "z*", options_, checking.solver.timeout});
    warn(fitted.warnings);
    const ProgramFile program{printable(directory.path("program.lp")), fitted.extraction.program};
    directory.write("program.lp", [&](const std::string& target) { save_program(program.program, target); });
    checking.trace = recorded("test.csv", plan.seed + 1);
    ReportResult result = report(program, checking);
    result.binding = bound;
    if (task.camera) result.gallery = typical_frames(program, file, task, plan.seed + 1);
    write("check.json", json_text(result));
    write("metrics.json", json_text(MetricsResult{program, result.check.measurement.value_or(Measurement())}));
    write("report.html", to_html(result));
    emit(wants_json()
             ? json_text(result)
             : fmt::format("{}\n{}\n{}\nWrote the traces, program.lp, check.json, metrics.json and report.html to {}\n",
                           binding_text(bound), to_text(fitted), to_text(result.check, use_colour()),
                           printable(directory_)));
    return result.check.status;
  }

 private:
  std::string directory_;
  ExtractionOptions options_;
};

}  // namespace

void add_policy_commands(Commands& commands) {
  commands.push_back(std::make_unique<RunCommand>());
  commands.push_back(std::make_unique<RecordCommand>());
  commands.push_back(std::make_unique<AblateCommand>());
}

}  // namespace lpcheck::cli
