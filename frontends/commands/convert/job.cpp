#include "frontends/commands/convert/output.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class ConvertJob : public Job {
 public:
  ConvertJob()
      : Job({.name = "convert",
             .summary = "Turn a program or trees fitted elsewhere into .lp, .lpb or .smt2",
             .example = "policy.lp -o policy.lpb",
             .works_in_place = true}) {
    input_
        .declare(options(), "input", "IN",
                 "A program, or trees: ONNX, export_text, export_graphviz or trees_to_dataframe")
        .positional();
    add_output(options(), "OUT", output_, "Its ending picks the format: .lp, .lpb or .smt2").required();
    options()
        .add("state", "NAMES", states_, "Names for the numbered features of imported trees")
        .as(Option::Type::kList);
    add_solver_options(options(), solver_);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return solver_.timeout; }

 private:
  JobResult run(const Console& /*console*/) override {
    const std::string& output = output_.value();
    if (!has_extension(output, ".smt2") && !is_program_path(output))
      refuse("{}: the output's name must end in .lp, .lpb or .smt2", printable(output));
    Import import = input_.path() != nullptr ? load_program_or_trees(*input_.path(), states_)
                                             : Import{input_.load_with_or_without_neurons()};
    const auto found = std::make_shared<ConvertResult>(convert(std::move(import), output, solver_));

    JobResult result = described(found, found->status);
    result.warnings = found->warnings;
    result.program = found->file;
    result.is_aside = output == "-";
    return result;
  }

  ProgramOption input_;
  std::optional<std::string> output_;
  std::string states_;
  SolverOptions solver_;
};

}  // namespace

std::unique_ptr<Job> convert_job() { return std::make_unique<ConvertJob>(); }

}  // namespace lpcheck
