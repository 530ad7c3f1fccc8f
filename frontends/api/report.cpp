#include "frontends/api/report.hpp"

#include "frontends/api/record.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

ReportResult report(const ProgramFile& file, const CheckRequest& request,
                    const std::optional<NetworkRequest>& network) {
  require_interpreter(file.program, file.name);
  const std::optional<FilteredTrace> opened = open_checked_trace(file.program, request, true);
  Analysis analysis(file, request.solver);
  ReportResult result{check(analysis, opened, request, true)};
  if (!opened || !result.check.measurement) refuse("a report needs --trace");
  result.portrait = draw_portrait(file.program, opened->trace, result.check.measurement->score, analysis.judge());
  if (!network) return result;
  if (const Task* task = known_task(network->policy.policy); task != nullptr && task->camera) {
    if (network->box || network->mapping.states || network->mapping.observation)
      refuse("{} sees through a camera, so --state, --observation and --box do not apply", network->policy.name);
    result.gallery = typical_frames(file, network->policy, task_for(network->policy, std::nullopt), request.seed);
    return result;
  }
  result.proved = prove_regions(analysis, *network, opened->trace, request.solver.timeout);
  return result;
}

}  // namespace lpcheck
