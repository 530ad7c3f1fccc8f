#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/reduce/output.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class ReduceJob : public Job {
 public:
  ReduceJob()
      : Job({.name = "reduce",
             .summary = "Shorten each rule, with proof that its meaning is kept",
             .example = "policy.lp --digits 3 -o paper.lp",
             .works_in_place = true}) {
    program_.declare(options());
    add_output(options(), "OUT", output_, "The program to write (default: print it)");
    options().add("digits", "N", digits_, "Round thresholds to N decimal places, unless that changes a verdict");
    add_solver_options(options(), solver_);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return solver_.timeout; }

 private:
  JobResult run(const Console& /*console*/) override {
    if (output_) require_program_path(*output_);
    const auto found = std::make_shared<ReduceResult>(reduce(program_.load(), digits_, solver_));
    JobResult result = described(found, found->status);
    if (found->status != Status::kPass) return result;

    result.program = {"reduced program", found->program};
    if (output_ && output_ != "-") {
      save_program(found->program, *output_);
    } else {
      // As a comment, the summary leaves the text a valid program.
      result.text = [found](TextStyle /*style*/) {
        return print(found->program) + "\n# " + join(split(trim(to_text(*found)), '\n'), "\n# ") + '\n';
      };
    }
    return result;
  }

  ProgramOption program_;
  std::optional<std::string> output_;
  std::optional<int> digits_;
  SolverOptions solver_;
};

}  // namespace

std::unique_ptr<Job> reduce_job() { return std::make_unique<ReduceJob>(); }

}  // namespace lpcheck
