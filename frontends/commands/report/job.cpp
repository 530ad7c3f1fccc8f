#include <fmt/format.h>

#include "frontends/commands/declaration/gated_job.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/check/output.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/page/page.hpp"

namespace lpcheck {
namespace {

class ReportJob : public GatedJob {
 public:
  ReportJob()
      : GatedJob({"report", "Write a check, with pictures, as one HTML page",
                  "policy.lp --trace test.csv -o report.html", kVerdictFormats}) {
    program_.declare(options());
    add_output(options(), "OUT.html", output_, "The page to write").required(Option::Need::kOnCommandLine);
    add_trace(options(), request.trace, "Steps to measure and draw").required();
    policy_.declare(
        options(),
        "Rank the neurons by their effect on its actions, and draw where rules are proved to conflict, or what a "
        "driving policy sees");
    policy_.declare_states(options());
    add_gate_options();
    add_resampling_seed(options(), request.seed);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request.solver.timeout; }

 private:
  JobResult run(const Console& /*console*/) override {
    const auto found = std::make_shared<const ReportResult>(report(program_.load(), gated_request(), policy_.load()));
    JobResult result{document_of(found)};
    if (output_) {
      result.page = std::make_shared<OutputFile>(*output_);
      // The page has the rest.
      result.text = [found, wrote = wrote_line(output_), whole = result.text](TextStyle style) {
        return style.verbose ? whole(style) : (found->binding ? binding_text(*found->binding) : "") + wrote;
      };
    }
    result.is_aside = output_ == "-";
    return result;
  }

  ProgramOption program_;
  PolicyOption policy_;
  std::optional<std::string> output_;
};

}  // namespace

std::unique_ptr<Job> report_job() { return std::make_unique<ReportJob>(); }

}  // namespace lpcheck
