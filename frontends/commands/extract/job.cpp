#include "frontends/commands/declaration/coverage_options.hpp"
#include "frontends/commands/declaration/fitting_options.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/report/extraction.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class ExtractJob : public Job {
 public:
  ExtractJob()
      : Job({"extract", "Turn each neuron into rules over the robot's state, from a log",
             "train.csv --state theta,theta_dot --neurons 'z*' -o policy.lp"}) {
    add_fitting_options(options(), request_, "Steps with states and responses", Sharded::kAccepted);
    add_output(options(), "OUT", output_, "The program to write: .lp (text) or .lpb (binary)")
        .required(Option::Need::kOnCommandLine);
    options().flag("ranges", request_.method.trees.ranges, "Give each state the range that it has in the trace");
    options().add("episodes", "N", episodes_, "Fit on a seeded sample of this many episodes (default: all)");
    options().add("seed", "N", seed_, "The seed of that sample");
    add_timeout(options(), request_.timeout);
    coverage_.declare(options());
    options().flag("verbose", verbose_, "List every rule, however many there are");
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

 private:
  JobResult run(const Console& /*console*/) override {
    if (output_) require_program_path(*output_);
    request_.method = coverage_.method(options(), request_.method.trees);
    if (request_.trace.shard_count > 0 && !episodes_)
      refuse("trees are fitted in one process: say how many episodes to fit on");
    const auto found = std::make_shared<ExtractResult>(episodes_ ? extract_from_sample(request_, *episodes_, seed_)
                                                                 : extract(request_));
    if (output_) save_program(found->extraction.program, *output_);

    JobResult result = described(found);
    result.text = [found, wrote = wrote_line(output_), verbose = verbose_](TextStyle /*style*/) {
      return to_text(*found, verbose) + wrote;
    };
    result.warnings = found->warnings;
    result.program = {"program", found->extraction.program};
    result.is_aside = output_ == "-";
    return result;
  }

  ExtractRequest request_;
  std::optional<std::string> output_;
  std::optional<std::size_t> episodes_;
  std::uint64_t seed_ = 0;
  CoverageOptions coverage_;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Job> extract_job() { return std::make_unique<ExtractJob>(); }

}  // namespace lpcheck
