#include "frontends/workflows/learning.hpp"

#include "frontends/binding/logs/log_evidence.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

StepSource step_source(NetworkRequest& request, std::optional<Simulator> simulator, const TraceSource& trace,
                       std::optional<std::size_t> episodes, std::uint64_t seed, const ProgramFile* specification) {
  PolicyFile& file = request.policy;
  if (file.rules)
    refuse("{} is a policy of rules, and this command needs a network; the rules can be edited as text", file.name);
  if (file.policy.graph.is_recurrent())
    refuse("{} is recurrent: its action depends on earlier steps, and this command needs a function of the state",
           file.name);
  if (episodes == 0) refuse("--episodes must be at least 1");
  if (!simulator) {
    const Trace log = open_log(file, trace);
    const BoundInputs inputs = bind_policy(request, {specification, &log});
    require_recorded_responses(inputs);
    return {log, inputs};
  }
  const Task& task = simulator->task;
  if (!simulator->is_callers && (request.mapping.states || request.mapping.observation))
    refuse("{} gives its own state and observation; --state and --observation go with --trace", task.name);
  if (task.camera) refuse("{} is seen through a camera, and this command needs a function of the state", task.name);
  Binding binding = bind_to_task(file, task);
  if (!simulator->is_callers) file = in_task(std::move(file), task);
  const std::size_t drawn = episodes.value_or(task.evaluation_episodes);
  return {std::move(*simulator), std::move(binding), drawn, seed};
}

}  // namespace lpcheck
