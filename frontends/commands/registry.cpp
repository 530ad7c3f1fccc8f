#include "frontends/commands/registry.hpp"

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

// Each is defined in the job.cpp of its own folder, which a unity build may have read by now.
// NOLINTBEGIN(readability-redundant-declaration)
std::unique_ptr<Job> inspect_job();
std::unique_ptr<Job> init_job();
std::unique_ptr<Job> extract_job();
std::unique_ptr<Job> sweep_job();
std::unique_ptr<Job> check_job();
std::unique_ptr<Job> metrics_job();
std::unique_ptr<Job> report_job();
std::unique_ptr<Job> monitor_job();
std::unique_ptr<Job> verify_job();
std::unique_ptr<Job> certify_job();
std::unique_ptr<Job> query_job();
std::unique_ptr<Job> explain_job();
std::unique_ptr<Job> reduce_job();
std::unique_ptr<Job> diff_job();
std::unique_ptr<Job> repair_job();
std::unique_ptr<Job> distill_job();
std::unique_ptr<Job> export_job();
std::unique_ptr<Job> convert_job();
std::unique_ptr<Job> run_job();
std::unique_ptr<Job> accept_job();
std::unique_ptr<Job> record_job();
std::unique_ptr<Job> ablate_job();
std::unique_ptr<Job> train_job();
std::unique_ptr<Job> study_job();
// NOLINTEND(readability-redundant-declaration)

std::vector<std::unique_ptr<Job>> all_jobs() {
  std::vector<std::unique_ptr<Job>> jobs;
  for (const auto make :
       {inspect_job, init_job,    extract_job, sweep_job,   check_job,  metrics_job, report_job, monitor_job,
        verify_job,  certify_job, query_job,   explain_job, reduce_job, diff_job,    repair_job, distill_job,
        export_job,  convert_job, run_job,     accept_job,  record_job, ablate_job,  train_job,  study_job}) {
    jobs.push_back(make());
    jobs.back()->add_common_options();
  }
  return jobs;
}

std::unique_ptr<Job> make_job(const std::string& name) {
  std::vector<std::string> names;
  for (std::unique_ptr<Job>& job : all_jobs()) {
    if (job->description().name == name) return std::move(job);
    names.push_back(job->description().name);
  }
  refuse("unknown command {}{}", quote(name), suggestion(name, names));
}

}  // namespace lpcheck
