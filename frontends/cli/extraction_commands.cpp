#include <fmt/core.h>

#include "frontends/cli/command.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/reports/json.hpp"
#include "frontends/reports/text.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

/// A command that fits trees to traces.
class FittingCommand : public Command {
 protected:
  using Command::Command;

  void add_fitting_options(ExtractRequest& request, std::string trace_help) {
    add(
        "TRACE", "TRACE", std::move(trace_help),
        [&request](const std::string& path) { request.trace.files.paths.push_back(path); }, Option::Count::kList)
        .required();
    add("--state", "COLS", request.states, "The state's columns: names or globs, separated by commas").required();
    add("--neurons", "COLS", request.neurons, "The responses' columns, such as 'z*'").required();
    add_tree_options(request.options);
    add_reading_options(request.trace);
  }
};

class ExtractCommand : public FittingCommand {
 public:
  ExtractCommand()
      : FittingCommand("extract", "Fit each neuron's rules to a trace",
                       "train.csv --state theta,theta_dot --neurons 'z*' -o policy.lp") {
    add("-o,--output", "OUT", output_, "The program to write: .lp (text) or .lpb (binary)").required();
    add_fitting_options(request_, "Steps with states and responses; several files or a glob are one trace");
    flag("--ranges", request_.options.ranges, "Give each state the range that it has in the trace");
    add("--timeout", "SECONDS", request_.timeout,
        "The solver's budget for reducing the rules that it shows (default: none)");
  }

  Status run() override {
    require_program_path(output_);
    const ExtractResult result = extract(request_);
    warn(result.warnings);
    save_program(result.extraction.program, output_);
    if (output_ != "-")
      emit(wants_json() ? json_text(result) : fmt::format("{}Wrote {}\n", to_text(result), printable(output_)));
    return Status::kPass;
  }

 private:
  ExtractRequest request_;
  std::string output_;
};

class SweepCommand : public FittingCommand {
 public:
  SweepCommand()
      : FittingCommand("sweep", "Show how the measures depend on pruning and leaf size",
                       "'fc=fc_*.csv' 'ncp=ncp_*.csv' --state theta,theta_dot --neurons 'z*'") {
    add_fitting_options(request_.extract,
                        "Traces to compare; those given as NAME=FILE with one NAME are averaged together");
    add("--alphas", "A,A,...", request_.alphas, "The pruning values to try (default 0.001,0.003,0.01)");
    add("--leaves", "F,F,...", request_.leaves, "The leaf sizes to try (default 0.01,0.1,0.2)");
    add("--refits", "N", request_.refits,
        "Fits on resampled episodes for each setting; 0 fits each trace as it is (default 5)");
    add("--seed", "N", request_.seed, "The seed of the resampling (default 0)");
    add_solver_options(request_.solver);
  }

  Status run() override {
    request_.progress = [](const std::string& trace) { tell("fitting " + trace + '\n'); };
    const SweepResult result = sweep(request_);
    if (result.status == Status::kUndecided) warn({"the solver ran out of time; undecided steps count as conflicts"});
    emit(wants_json() ? json_text(result) : to_text(result));
    return result.status;
  }

 private:
  SweepRequest request_;
};

}  // namespace

void add_extraction_commands(Commands& commands) {
  commands.push_back(std::make_unique<ExtractCommand>());
  commands.push_back(std::make_unique<SweepCommand>());
}

}  // namespace lpcheck::cli
