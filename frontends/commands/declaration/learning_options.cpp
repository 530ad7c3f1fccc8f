#include "frontends/commands/declaration/learning_options.hpp"

#include "frontends/commands/declaration/project.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

void LearningOptions::declare(Options& options, std::string policy_help) {
  policy.declare(options, std::move(policy_help)).positional();
  options
      .add({"env", "ENV", "The task in which to imitate it (default: the one that it was trained in)",
            Option::Type::kEnvironment, [this](const Argument& value) { environment_ = value; }})
      .one_of(task_names());
  add_model(options, model_);
  add_trace(options, trace, "States at which to imitate it, where there is no simulator");
  add_state_mapping(options, policy.mapping, "NAMES",
                    "The states in the order of the network's inputs (default: the task's or the trace's)");
  options.add("episodes", "N", episodes,
              "Episodes that each round learns from, and that a policy is judged on (default: the task's usual)");
  options.add("seed", "N", seed, "The same seed gives the same result");
  options.find("policy")->from_project();
  options.find("env")->from_project(lacks_steps);
  take_projects_log(options);
}

std::optional<Simulator> LearningOptions::simulator_for(const PolicyFile& file) const {
  if (trace.given()) {
    if (environment_ || model_ || episodes)
      refuse("--trace is for where there is no simulator, so it takes no --env, --model or --episodes");
    return std::nullopt;
  }
  if (trace.where) refuse("--where needs --trace");
  if (!environment_) {
    if (file.policy.environment.empty())
      refuse("{} does not say its task; give --env ({}) or --trace", file.name, abridge(task_names()));
    return Simulator::of(task_for(file, std::nullopt, model_));
  }
  if (const auto* name = std::get_if<std::string>(&*environment_)) return Simulator::of(task_for(file, *name, model_));
  return std::get<Simulator>(*environment_);
}

}  // namespace lpcheck
