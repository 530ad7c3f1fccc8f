#include "frontends/commands/declaration/gated_job.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/report/check/output.hpp"

namespace lpcheck {
namespace {

class CheckJob : public GatedJob {
 public:
  CheckJob()
      : GatedJob({"check", "Prove that extracted rules are consistent, and measure their conflicts on a log",
                  "policy.lp --trace test.csv --max-conflict-rate 0.2", kVerdictFormats}) {
    program_.declare(options());
    add_trace(options(), request.trace, "Steps to measure the conflict rate on", Sharded::kAccepted);
    add_gate_options();
    options()
        .add("proofs", "DIR", request.proofs, "Write each obligation there as an SMT-LIB script")
        .as(Option::Type::kOutput);
    options().flag("verbose", verbose_, "List every neuron and fault, however many there are");
    add_resampling_seed(options(), request.seed);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request.solver.timeout; }

 private:
  JobResult run(const Console& /*console*/) override {
    return {document_of(std::make_shared<const CheckResult>(check(program_.load(), gated_request())), verbose_)};
  }

  ProgramOption program_;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Job> check_job() { return std::make_unique<CheckJob>(); }

}  // namespace lpcheck
