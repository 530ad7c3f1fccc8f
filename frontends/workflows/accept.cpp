#include "frontends/workflows/accept.hpp"

#include <algorithm>

#include "lib/support/text.hpp"

namespace lpcheck {

AcceptResult accept(const Project& project, const std::string& folder) {
  const Pipeline pipeline(project);
  const PipelineResult found = pipeline.check_rules("program.lp", project.check.solver.timeout, nullptr, true);
  const AcceptedPolicy accepted = pipeline.as_accepted(found.report.check);
  AcceptResult result{.folder = printable(folder),
                      .binding = found.report.binding.value(),
                      .self_test = pipeline.test_gate(accepted),
                      .measures = accepted.measures};
  for (const GateResult& gate : found.report.check.gates) {
    if (gate.status == Status::kFail) result.warnings.push_back("lpcheck run will fail, since " + gate.message);
  }
  if (std::ranges::any_of(result.self_test, &SelfTestResult::is_false_pass)) {
    result.status = Status::kFail;
  } else if (!AssumptionLog::any_open()) {
    save_accepted(accepted, folder);
    result.status = Status::kPass;
  }
  return result;
}

}  // namespace lpcheck
