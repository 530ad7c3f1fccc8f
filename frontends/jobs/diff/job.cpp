#include "frontends/jobs/declaration/shared_options.hpp"
#include "frontends/jobs/diff/output.hpp"

namespace lpcheck {
namespace {

class DiffJob : public Job {
 public:
  DiffJob() : Job({"diff", "Compare two programs by the regions that their rules cut", "old.lp new.lp"}) {
    before_.declare(options(), "old", "OLD", "A .lp or .lpb file").positional();
    after_.declare(options(), "new", "NEW", "Another").positional();
    add_timeout(options(), timeout_);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return timeout_; }

 private:
  JobResult run(const Console& /*console*/) override {
    const ProgramFile before = before_.load();
    const auto found = std::make_shared<DiffResult>(diff(before, after_.load(), timeout_));
    return job_result(found, found->status);
  }

  ProgramOption before_;
  ProgramOption after_;
  std::optional<double> timeout_;
};

}  // namespace

std::unique_ptr<Job> diff_job() { return std::make_unique<DiffJob>(); }

}  // namespace lpcheck
