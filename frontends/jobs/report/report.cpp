#include "frontends/jobs/report/report.hpp"

#include "frontends/inputs/recording.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

ReportResult report(const ProgramFile& file, const CheckRequest& request,
                    const std::optional<NetworkRequest>& network) {
  const Deadline deadline(request.solver.timeout.value_or(0));
  require_interpreter(file.program, file.name);
  const std::optional<FilteredTrace> opened = open_checked_trace(file.program, request, true);
  Analysis analysis(file, request.solver);
  ReportResult result{check(analysis, opened, request, true)};
  if (!opened || !result.check.measurement) refuse("a report needs --trace");
  result.portrait = draw_portrait(file.program, opened->trace, result.check.measurement->score, analysis.judge());
  if (!network) return result;
  if (sees_images(network->policy.policy)) {
    if (network->box || network->mapping.states || network->mapping.observation)
      refuse("{} sees through a camera, so --state, --observation and --box do not apply", network->policy.name);
    const Task task = task_for(network->policy, std::nullopt);
    result.binding = bind_to_task(network->policy, task);
    result.gallery = typical_frames(file, network->policy, task, request.seed);
    return result;
  }
  constexpr double kPictureSeconds = 10;
  const Deadline drawing(request.solver.timeout ? deadline.seconds_left() : kPictureSeconds);
  const auto [problem, scope] = NetworkProblemBuilder(file, *network, NetworkProblemBuilder::Names::kOfProgram, drawing)
                                    .over_box({}, &opened->trace);
  result.proved = {prove_conflict_regions(analysis.judge(), problem, kDefaultGap, drawing), scope};
  result.binding = result.proved->scope.binding;
  return result;
}

}  // namespace lpcheck
