#include "frontends/commands/declaration/learning_options.hpp"

#include "frontends/commands/declaration/project.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

void LearningOptions::declare(Options& options, std::string policy_help) {
  policy.declare(options, std::move(policy_help)).positional();
  add_environment(options, environment_, "Where to imitate it (default: the task that it was trained in)");
  add_model(options, environment_.model);
  add_trace(options, trace_, "States at which to imitate it, where there is no simulator");
  add_state_mapping(options, policy.mapping, "NAMES",
                    "The states in the order of the network's inputs (default: the task's or the trace's)");
  options.add("episodes", "N", episodes_,
              "Episodes that each round learns from, and that a policy is judged on (default: the task's usual)");
  options.add("seed", "N", seed_, "The same seed gives the same result");
  options.find("policy")->from_project();
  options.find("env")->from_project(lacks_steps);
  take_projects_log(options);
}

void LearningOptions::fill(LearningRequest& request, Sources wanted) const {
  request = {.network = policy.load().value(), .trace = trace_, .episodes = episodes_, .seed = seed_};
  if (trace_.given() && !(environment_.named && wanted != Sources::kJustOne)) {
    if (environment_.named || environment_.model || episodes_)
      refuse("--trace is for where there is no simulator, so it takes no --env, --model or --episodes");
    return;
  }
  if (trace_.where && !trace_.given()) refuse("--where needs --trace");
  const PolicyFile& file = request.network.policy;
  if (!environment_.named && file.policy.environment.empty()) {
    if (wanted == Sources::kAny && !episodes_ && !environment_.model) return;
    refuse("{} does not say its task; give --env ({}) or --trace", file.name, abridge(task_names()));
  }
  request.simulator = open_environment(environment_, &request.network);
}

}  // namespace lpcheck
