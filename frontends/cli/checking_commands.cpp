#include <fmt/core.h>

#include "frontends/cli/gated_command.hpp"
#include "frontends/cli/network_options.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/reports/binding.hpp"
#include "frontends/reports/ci_formats.hpp"
#include "frontends/reports/html.hpp"
#include "frontends/reports/json.hpp"
#include "frontends/reports/layout.hpp"
#include "frontends/reports/phrases.hpp"
#include "frontends/reports/text.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

constexpr const char* kSeedHelp = "The seed of the resampling behind the intervals (default 0)";

class CheckCommand : public GatedCommand {
 public:
  CheckCommand()
      : GatedCommand("check", "Verify a program's rules, and gate it on a trace",
                     "policy.lp --trace test.csv --max-conflict-rate 0.2",
                     {"text", "json", "junit", "sarif", "markdown"}) {
    add("PROGRAM", "PROGRAM", program_, "A .lp or .lpb file").required();
    add_trace(request.trace, "Steps to measure the conflict rate on");
    add_gate_options();
    add("--proofs", "DIR", request.proofs, "Write each obligation there as an SMT-LIB script");
    add("--seed", "N", request.seed, kSeedHelp);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request.solver.timeout; }

  Status run() override {
    const CheckResult result = check(load_program(program_), gated_request());
    emit(rendered(result));
    return result.status;
  }

 private:
  [[nodiscard]] std::string rendered(const CheckResult& result) const {
    if (format() == "junit") return to_junit(result);
    if (format() == "sarif") return to_sarif(result, LPCHECK_VERSION);
    if (format() == "markdown") return to_markdown(result);
    return wants_json() ? json_text(result) : to_text(result, use_colour());
  }

  std::string program_;
};

class MetricsCommand : public Command {
 public:
  MetricsCommand() : Command("metrics", "Measure how well a program describes a trace", "policy.lp --trace test.csv") {
    add("PROGRAM", "PROGRAM", program_, "A .lp or .lpb file").required();
    add_trace(trace_, "Steps with states and responses").required();
    flag("--episodes", every_episode_, "List every episode in the text");
    add("--seed", "N", seed_, kSeedHelp);
    add_solver_options(solver_);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return solver_.timeout; }

  Status run() override {
    const MetricsResult result = metrics(load_program(program_), trace_, solver_, seed_);
    emit(wants_json() ? json_text(result) : to_text(result, every_episode_));
    return result.measurement.undecided() ? Status::kUndecided : Status::kPass;
  }

 private:
  std::string program_;
  TraceSource trace_;
  SolverOptions solver_;
  std::uint64_t seed_ = 0;
  bool every_episode_ = false;
};

class ReportCommand : public WithNetwork<GatedCommand> {
 public:
  ReportCommand()
      : WithNetwork("report", "Write a check, with pictures, as one HTML page",
                    "policy.lp --trace test.csv -o report.html") {
    add("PROGRAM", "PROGRAM", program_, "A .lp or .lpb file").required();
    add("-o,--output", "OUT.html", output_, "The page to write").required();
    add_trace(request.trace, "Steps to measure and draw").required();
    add_network_options(
        "Also draw where a feed-forward network's rules are proved to conflict, or what a driving policy sees");
    add_gate_options();
    add("--seed", "N", request.seed, kSeedHelp);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request.solver.timeout; }

  Status run() override {
    const ReportResult result = report(load_program(program_), gated_request(), network_request());
    if (result.binding) warn(result.proved ? result.proved->scope.warnings() : result.binding->warnings());
    write_file(output_, to_html(result));
    if (output_ != "-") {
      emit(wants_json() ? json_text(result)
                        : fmt::format("Wrote {}\n{}{}: {}\n", printable(output_),
                                      result.binding ? binding_text(*result.binding) : "",
                                      status_badge(result.check.status, use_colour()), verdict_sentence(result.check)));
    }
    return result.check.status;
  }

 private:
  std::string program_;
  std::string output_;
};

}  // namespace

void add_checking_commands(Commands& commands) {
  commands.push_back(std::make_unique<CheckCommand>());
  commands.push_back(std::make_unique<MetricsCommand>());
  commands.push_back(std::make_unique<ReportCommand>());
}

}  // namespace lpcheck::cli
