#include "frontends/workflows/learning.hpp"

#include "frontends/binding/environment.hpp"
#include "frontends/binding/logs/log_evidence.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

StepSource step_source(LearningRequest& learning, const ProgramFile* specification) {
  auto& [request, simulator, trace, episodes, seed] = learning;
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
  const Task& task = *simulator;
  require_own_states(request, task);
  if (task.camera) refuse("{} is seen through a camera, and this command needs a function of the state", task.name);
  Binding binding = bind_to_task(file, task);
  if (task.is_bundled) file = in_task(std::move(file), task);
  return {task, std::move(binding), episodes.value_or(task.evaluation_episodes), seed};
}

}  // namespace lpcheck
