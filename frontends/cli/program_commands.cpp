#include "frontends/cli/network_options.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "frontends/reports/escaping.hpp"
#include "frontends/reports/json.hpp"
#include "frontends/reports/step_lines.hpp"
#include "frontends/reports/text.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

class QueryCommand : public WithNetwork<Command> {
 public:
  QueryCommand()
      : WithNetwork("query", "Ask which states satisfy a formula over rules and variables",
                    "policy.lp 'z0[1] and not z3[2] and theta > -1'") {
    add("PROGRAM", "PROGRAM", program_, "A .lp or .lpb file").required();
    add("FORMULA", "FORMULA", request_.formula, "z0[1] stands for rule 1 of neuron z0").required();
    add("--implies", "FORMULA", request_.implies, "Prove that every such state satisfies this too, or refute it");
    add("--witnesses", "N", request_.witnesses, "Show up to N varied example states (default 1)");
    add_trace(request_.trace, "Count the recorded steps that match");
    add("--rows", "OUT.csv", rows_, "Write the matching rows; - is standard output");
    add_network_options("A feed-forward network, whose responses (z0) and actions (a0) the formulas may then name");
    add("--timeout", "SECONDS", request_.timeout, "Past it, answers are unknown (default: none, or 60 with --policy)");
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

  Status run() override {
    std::optional<OutputFile> rows;
    if (rows_) {
      for (const std::string& path : request_.trace.files.expanded()) ReadFiles::note(path);
      request_.rows = [&file = rows.emplace(*rows_)](std::span<const std::string> cells) {
        file.write(csv_line(cells));
      };
    }
    request_.network = network_request();
    const QueryResult result = query(load_program(program_), request_);
    if (result.scope) warn(result.scope->warnings());
    if (rows) rows->commit();
    (rows_ == "-" ? tell : emit)(wants_json() ? json_text(result) : to_text(result));
    return result.status();
  }

 private:
  std::string program_;
  QueryRequest request_;
  std::optional<std::string> rows_;
};

class ExplainCommand : public Command {
 public:
  ExplainCommand()
      : Command("explain", "Say what responses imply about the state, or where they conflict",
                "policy.lp --response z0=0.3,z1=-1", {"text", "json", "csv", "jsonl"}) {
    add("PROGRAM", "PROGRAM", program_, "A .lp or .lpb file").required();
    add("--response", "z0=R,...", request_.responses, "Responses of some or all neurons");
    add("--at", "x=V,...", request_.state, "A state: show the rules that hold there");
    add_trace(trace_, "Print a line for each step, as CSV or JSON Lines");
    flag("--resolve", request_.resolve, "On a conflict, drop the least trustworthy rules");
    add_solver_options(request_.solver);
  }

  /// The steps of a trace are answered as they come, for as long as they come.
  [[nodiscard]] std::optional<double> time_limit() const override {
    return trace_.given() ? std::nullopt : request_.solver.timeout;
  }

  Status run() override {
    if (trace_.given() && (request_.responses || request_.state)) refuse("--trace does not go with --response or --at");
    if (!trace_.given() && (trace_.where || format() == "csv" || format() == "jsonl"))
      refuse("--where, csv and jsonl need --trace");
    const ProgramFile file = load_program(program_);
    if (trace_.given()) return explain_steps(file);
    const ExplainResult result = explain(file, request_);
    emit(wants_json() ? json_text(result) : to_text(result));
    return result.explanation.status;
  }

 private:
  [[nodiscard]] Status explain_steps(const ProgramFile& file) const {
    Analysis analysis(file, request_.solver);
    Explainer explainer(analysis, request_.resolve);
    StepLines lines(file.program, format().starts_with("json") ? StepLines::Format::kJson : StepLines::Format::kCsv,
                    request_.resolve);
    std::string pending;
    const auto flush = [&] {
      emit(pending);
      pending.clear();
    };
    const ExplainSummary summary =
        explain_trace(explainer, trace_, {[&](const StepExplanation& step) { lines.append(step, pending); }, flush});
    tell(to_text(summary, request_.resolve));
    return summary.status;
  }

  std::string program_;
  ExplainRequest request_;
  TraceSource trace_;
};

class ReduceCommand : public Command {
 public:
  ReduceCommand()
      : Command("reduce", "Shorten each rule, with proof that its meaning is kept",
                "policy.lp --digits 3 -o paper.lp") {
    add("PROGRAM", "PROGRAM", program_, "A .lp or .lpb file").required();
    add("-o,--output", "OUT", output_, "The program to write (default: standard output)");
    add("--digits", "N", digits_, "Round thresholds to N decimal places, unless that changes a verdict");
    add_solver_options(solver_);
  }

  [[nodiscard]] bool works_in_place() const override { return true; }
  [[nodiscard]] std::optional<double> time_limit() const override { return solver_.timeout; }

  Status run() override {
    require_program_path(output_);
    const ReduceResult result = reduce(load_program(program_), digits_, solver_);
    const bool prints_program = result.status == Status::kPass && output_ == "-" && !wants_json();
    if (result.status == Status::kPass && (output_ != "-" || prints_program)) save_program(result.program, output_);
    // As a comment, the summary leaves standard output a valid program.
    std::string text = wants_json() ? json_text(result) : to_text(result);
    if (prints_program) text = "\n# " + join(split(trim(text), '\n'), "\n# ") + '\n';
    emit(text);
    return result.status;
  }

 private:
  std::string program_;
  std::string output_ = "-";
  std::optional<int> digits_;
  SolverOptions solver_;
};

class DiffCommand : public Command {
 public:
  DiffCommand() : Command("diff", "Compare two programs by the regions that their rules cut", "old.lp new.lp") {
    add("OLD", "OLD", before_, "A .lp or .lpb file").required();
    add("NEW", "NEW", after_, "Another").required();
    add_timeout(timeout_);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return timeout_; }

  Status run() override {
    const ProgramFile before = load_program(before_);
    const DiffResult result = diff(before, load_program(after_), timeout_);
    emit(wants_json() ? json_text(result) : to_text(result));
    return result.status;
  }

 private:
  std::string before_;
  std::string after_;
  std::optional<double> timeout_;
};

class ConvertCommand : public Command {
 public:
  ConvertCommand()
      : Command("convert", "Turn a program or trees fitted elsewhere into .lp, .lpb or .smt2",
                "policy.lp -o policy.lpb") {
    add("IN", "IN", request_.input, "A program, scikit-learn's export_text, or an ONNX tree ensemble").required();
    add("-o,--output", "OUT", request_.output, "Its ending picks the format: .lp, .lpb or .smt2").required();
    add("--state", "NAMES", request_.states, "Names for the numbered features of imported trees");
    add_solver_options(request_.solver);
  }

  [[nodiscard]] bool works_in_place() const override { return true; }
  [[nodiscard]] std::optional<double> time_limit() const override { return request_.solver.timeout; }

  Status run() override {
    const ConvertResult result = convert(request_);
    warn(result.warnings);
    if (request_.output != "-") emit(wants_json() ? json_text(result) : to_text(result));
    return result.status;
  }

 private:
  ConvertRequest request_;
};

}  // namespace

void add_program_commands(Commands& commands) {
  commands.push_back(std::make_unique<QueryCommand>());
  commands.push_back(std::make_unique<ExplainCommand>());
  commands.push_back(std::make_unique<ReduceCommand>());
  commands.push_back(std::make_unique<DiffCommand>());
  commands.push_back(std::make_unique<ConvertCommand>());
}

}  // namespace lpcheck::cli
