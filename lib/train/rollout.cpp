#include "lib/train/rollout.hpp"

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

std::unique_ptr<Environment> started(const Task& task, std::uint64_t seed, std::size_t episode) {
  std::unique_ptr<Environment> environment = task.make();
  Random random(seed, episode);
  environment->reset(random);
  return environment;
}

/// One episode at a time, so that its arithmetic does not depend on which others share a batch.
std::vector<RecordedStep> record_episode(const Policy& policy, const Task& task, std::uint64_t seed,
                                         std::size_t episode, std::span<const Silenced> silenced) {
  Actor actor(policy, 1, silenced);
  std::vector<RecordedStep> steps;
  const std::vector<double> rewards = run_episode(task, seed, episode, [&](const auto& state, const auto& observation) {
    const std::vector<double> action = task.action_for(output_for(actor, policy, task, state, observation));
    return steps.emplace_back(RecordedStep{state, actor.responses(0), action}).action;
  });
  for (std::size_t step = 0; step < steps.size(); ++step) steps[step].reward = rewards[step];
  return steps;
}

}  // namespace

std::vector<double> run_episode(const Task& task, std::uint64_t seed, std::size_t episode, const Controller& act) {
  const std::unique_ptr<Environment> environment = started(task, seed, episode);
  std::vector<double> rewards;
  for (Environment::StepResult last; !last.terminated && !last.truncated; rewards.push_back(last.reward)) {
    const std::vector<double> state = environment->state();
    last = environment->step(act(state, environment->observation()));
  }
  return rewards;
}

std::vector<double> output_for(Actor& actor, const Policy& policy, const Task& task, const std::vector<double>& state,
                               const std::vector<double>& observation) {
  std::vector<double> named;
  for (const std::string& name : policy.states)
    named.push_back(
        state.at(static_cast<std::size_t>(std::ranges::find(task.state_names, name) - task.state_names.begin())));
  actor.observe(0, named.empty() ? observation : named);
  actor.step();
  return actor.output(0);
}

void roll_out(const Policy& policy, const Task& task, const EpisodePlan& plan, std::span<const Silenced> silenced,
              const std::function<void(std::size_t episode, const std::vector<RecordedStep>& steps)>& take) {
  constexpr std::size_t kEpisodesAtOnce = 64;
  if (plan.episodes == 0) refuse("the number of episodes must be at least 1");
  for (std::size_t first = 0; first < plan.episodes; first += kEpisodesAtOnce) {
    std::vector<std::vector<RecordedStep>> episodes(std::min(kEpisodesAtOnce, plan.episodes - first));
    parallel_for(episodes.size(),
                 [&](std::size_t e) { episodes[e] = record_episode(policy, task, plan.seed, first + e, silenced); });
    for (std::size_t e = 0; e < episodes.size(); ++e) take(first + e, episodes[e]);
  }
}

void replay(const Task& task, std::uint64_t seed, std::size_t episode, const std::vector<RecordedStep>& steps,
            const std::function<void(std::size_t step, const Environment& environment)>& visit) {
  const std::unique_ptr<Environment> environment = started(task, seed, episode);
  for (std::size_t step = 0; step < steps.size(); ++step) {
    visit(step, *environment);
    environment->step(steps[step].action);
  }
  visit(steps.size(), *environment);
}

std::vector<double> episode_returns(const Policy& policy, const Task& task, const EpisodePlan& plan,
                                    std::span<const Silenced> silenced) {
  std::vector<double> returns;
  roll_out(policy, task, plan, silenced, [&](std::size_t /*episode*/, const std::vector<RecordedStep>& steps) {
    double& total = returns.emplace_back();
    for (const RecordedStep& step : steps) total += step.reward;
  });
  return returns;
}

}  // namespace lpcheck
