#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/explain/output.hpp"
#include "frontends/commands/explain/step_lines.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class ExplainJob : public Job {
 public:
  ExplainJob()
      : Job({"explain",
             "Say what responses imply about the state, or where they conflict",
             "policy.lp --response z0=0.3,z1=-1",
             {"text", "json", "csv", "jsonl"}}) {
    program_.declare(options());
    options()
        .add("response", "z0=R,...", request_.responses, "Responses of some or all neurons")
        .as(Option::Type::kMapping);
    options()
        .add("at", "x=V,...", request_.state, "A state: show the rules that hold there")
        .as(Option::Type::kMapping);
    add_trace(options(), trace_, "Print a line for each step, as CSV or JSON Lines");
    options().flag("resolve", request_.resolve, "On a conflict, drop the least trustworthy rules");
    options().flag("prove-best", request_.prove_best,
                   "With --resolve, search until no better choice can exist; a wide layer may then take very long");
    add_solver_options(options(), request_.solver);
    policy_.declare(options(), "Also say which neurons and rules drive its action");
    add_state_mapping(options(), policy_.mapping, "NAMES",
                      "The states in the order of the network's inputs (default: the program's)");
    options().add("top", "N", shown_.drivers, "How many of the neurons that drive the action to name");
    options().flag("verbose", shown_.verbose, "List every neuron, and every formula in full");
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.solver.timeout; }
  [[nodiscard]] bool takes_standard_output() const override { return trace_.given(); }

 private:
  JobResult run(const Console& console) override {
    if (trace_.given() && (request_.responses || request_.state)) refuse("--trace does not go with --response or --at");
    if (!trace_.given() && (trace_.where || console.format == "csv" || console.format == "jsonl"))
      refuse("--where, csv and jsonl need --trace");
    if (request_.prove_best && !request_.resolve) refuse("--prove-best goes with --resolve");
    const ProgramFile file = program_.load();
    request_.network = policy_.load();
    if (trace_.given()) return explain_steps(file, console);
    const auto found = std::make_shared<ExplainResult>(explain(file, request_));
    JobResult result = judged(described(
                                  found, [shown = shown_](const ExplainResult& all) { return to_text(all, shown); },
                                  [](const ExplainResult& all) { return to_json(all); }),
                              found->explanation.status, file.name);
    if (found->binding) result.warnings = found->binding->warnings();
    return result;
  }

  /// The command line prints the steps as they come. The library gathers them, as `jsonl`.
  [[nodiscard]] JobResult explain_steps(const ProgramFile& file, const Console& console) const {
    Analysis analysis(file, request_.solver);
    Explainer explainer(analysis, request_.effort());
    const bool as_csv = console.format == "text" || console.format == "csv";
    StepLines lines(file.program, as_csv ? StepLines::Format::kCsv : StepLines::Format::kJson, request_.resolve);
    const auto pending = std::make_shared<std::string>();
    const auto flush = [&] {
      if (!console.print) return;
      console.print(*pending);
      pending->clear();
    };
    const ExplainSummary summary =
        explain_trace(explainer, trace_, request_.network, shown_.drivers,
                      {[&](const StepExplanation& step) { lines.append(step, *pending); }, flush});

    JobResult result{
        {.status = summary.status,
         .subject = file.name,
         .text = [summary, resolved = request_.resolve](TextStyle /*style*/) { return to_text(summary, resolved); }}};
    result.is_aside = true;
    if (summary.binding) result.warnings = summary.binding->warnings();
    if (console.print) return result;
    result.json = [summary] { return to_json(summary); };
    result.other_formats["jsonl"] = [pending] { return std::move(*pending); };
    return result;
  }

  ProgramOption program_;
  PolicyOption policy_;
  ExplainRequest request_;
  ExplainDetail shown_;
  TraceSource trace_;
};

}  // namespace

std::unique_ptr<Job> explain_job() { return std::make_unique<ExplainJob>(); }

}  // namespace lpcheck
