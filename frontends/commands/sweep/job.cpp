#include "frontends/commands/declaration/fitting_options.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/sweep/output.hpp"

namespace lpcheck {
namespace {

class SweepJob : public Job {
 public:
  SweepJob()
      : Job({"sweep", "Show how the measures depend on pruning and leaf size",
             "'fc=fc_*.csv' 'ncp=ncp_*.csv' --state theta,theta_dot --neurons 'z*'"}) {
    add_fitting_options(options(), request_.extract, "", Sharded::kRefused);
    options().find("trace")->help = "Traces to compare; those given as NAME=FILE with one NAME are averaged together";
    options().add("alphas", "A,A,...", request_.alphas, "The pruning values to try");
    options().add("leaves", "F,F,...", request_.leaves, "The leaf sizes to try");
    options().add("refits", "N", request_.refits,
                  "Fits on resampled episodes for each setting; 0 fits each trace as it is");
    options().add("seed", "N", request_.seed, "The seed of the resampling");
    add_solver_options(options(), request_.solver);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.solver.timeout; }

 private:
  JobResult run(const Console& console) override {
    if (console.note) request_.progress = [&](const std::string& trace) { console.note("fitting " + trace); };
    const auto found = std::make_shared<SweepResult>(sweep(request_));
    JobResult result = described(found, found->status);
    if (found->status == Status::kUndecided)
      result.warnings = {"the solver ran out of time; undecided steps count as conflicts"};
    return result;
  }

  SweepRequest request_;
};

}  // namespace

std::unique_ptr<Job> sweep_job() { return std::make_unique<SweepJob>(); }

}  // namespace lpcheck
