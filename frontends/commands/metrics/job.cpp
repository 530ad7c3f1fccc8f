#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/report/metrics/output.hpp"

namespace lpcheck {
namespace {

class MetricsJob : public Job {
 public:
  MetricsJob() : Job({"metrics", "Measure how well a program describes a trace", "policy.lp --trace test.csv"}) {
    program_.declare(options());
    add_trace(options(), trace_, "Steps with states and responses", Sharded::kAccepted).required();
    options().flag("episodes", every_episode_, "List every episode in the text");
    options().flag("verbose", verbose_, "List every neuron and rule, however many there are");
    add_resampling_seed(options(), seed_);
    add_solver_options(options(), solver_);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return solver_.timeout; }

 private:
  JobResult run(const Console& /*console*/) override {
    const ProgramFile file = program_.load();
    const auto found = std::make_shared<MetricsResult>(
        metrics(file, open_trace(trace_, file.program, Passes::kSeveral), solver_, seed_));
    JobResult result = described(found, found->status());
    result.text = [found, all = every_episode_, verbose = verbose_](TextStyle /*style*/) {
      return to_text(*found, all, verbose);
    };
    return result;
  }

  ProgramOption program_;
  TraceSource trace_;
  SolverOptions solver_;
  std::uint64_t seed_ = 0;
  bool every_episode_ = false;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Job> metrics_job() { return std::make_unique<MetricsJob>(); }

}  // namespace lpcheck
