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
std::vector<RecordedStep> run_episode(const Policy& policy, const Task& task, std::unique_ptr<Environment> environment,
                                      std::span<const Silenced> silenced) {
  Actor actor(policy, 1, silenced);
  std::vector<RecordedStep> steps;
  for (Environment::StepResult outcome; !outcome.terminated && !outcome.truncated;) {
    actor.observe(0, input_for(policy, task, environment->state(), environment->observation()));
    actor.step();
    RecordedStep& step =
        steps.emplace_back(RecordedStep{environment->state(), actor.responses(0), task.action_for(actor.output(0))});
    outcome = environment->step(step.action);
    step.reward = outcome.reward;
  }
  return steps;
}

}  // namespace

std::vector<double> input_for(const Policy& policy, const Task& task, const std::vector<double>& state,
                              std::vector<double> observation) {
  if (policy.states.empty()) return observation;
  std::vector<double> named;
  for (const std::string& name : policy.states)
    named.push_back(
        state.at(static_cast<std::size_t>(std::ranges::find(task.state_names, name) - task.state_names.begin())));
  return named;
}

void roll_out(const Policy& policy, const Task& task, const EpisodePlan& plan, std::span<const Silenced> silenced,
              const std::function<void(std::size_t episode, const std::vector<RecordedStep>& steps)>& take) {
  constexpr std::size_t kEpisodesAtOnce = 64;
  if (plan.episodes == 0) refuse("the number of episodes must be at least 1");
  for (std::size_t first = 0; first < plan.episodes; first += kEpisodesAtOnce) {
    std::vector<std::vector<RecordedStep>> episodes(std::min(kEpisodesAtOnce, plan.episodes - first));
    parallel_for(episodes.size(), [&](std::size_t e) {
      episodes[e] = run_episode(policy, task, started(task, plan.seed, first + e), silenced);
    });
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
