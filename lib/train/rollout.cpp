#include "lib/train/rollout.hpp"

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/support/interrupt.hpp"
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
  Actor actor = actor_in(task, policy, silenced);
  std::vector<RecordedStep> steps;
  const std::vector<RecordedStep> results =
      run_episode(task, seed, episode, [&](const auto& state, const auto& observation) {
        const std::vector<double> action = task.action_for(output_for(actor, policy, task, state, observation));
        return steps.emplace_back(RecordedStep{state, actor.responses(0), action}).action;
      });
  for (std::size_t step = 0; step < steps.size(); ++step) steps[step].reward = results[step].reward;
  steps.back().ending = results.back().ending;
  return steps;
}

}  // namespace

void EpisodeOutcomes::add(std::span<const RecordedStep> steps) {
  double& total = returns.emplace_back();
  for (const RecordedStep& step : steps) total += step.reward;
  endings.push_back(steps.back().ending);
  lengths.push_back(static_cast<double>(steps.size()));
}

void EpisodeOutcomes::append(const EpisodeOutcomes& later) {
  returns.insert(returns.end(), later.returns.begin(), later.returns.end());
  endings.insert(endings.end(), later.endings.begin(), later.endings.end());
  lengths.insert(lengths.end(), later.lengths.begin(), later.lengths.end());
}

std::size_t EpisodeOutcomes::failures() const {
  return endings.size() - static_cast<std::size_t>(std::ranges::count(endings, Ending::kWell));
}

std::vector<RecordedStep> run_episode(const Task& task, std::uint64_t seed, std::size_t episode,
                                      const Controller& act) {
  const std::unique_ptr<Environment> environment = started(task, seed, episode);
  std::vector<RecordedStep> results;
  for (Environment::StepResult last; !last.terminated && !last.truncated; results.push_back({.reward = last.reward})) {
    const std::vector<double> state = environment->state();
    last = environment->step(act(state, environment->observation()));
  }
  results.back().ending = environment->ending();
  InterruptScope::poll();
  return results;
}

void for_each_episode(const Task& task, std::size_t count, const std::function<void(std::size_t episode)>& run) {
  if (!task.is_callers) return parallel_for(count, run);
  for (std::size_t episode = 0; episode < count; ++episode) run(episode);
}

Actor actor_in(const Task& task, const Policy& policy, std::span<const Silenced> silenced) {
  return {policy, 1, silenced, task.robot ? Numbers::kOwn : Numbers::kDoubles};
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
    for_each_episode(task, episodes.size(), [&](std::size_t e) {
      episodes[e] = record_episode(policy, task, plan.seed, first + e, silenced);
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

EpisodeOutcomes try_episodes(const Policy& policy, const Task& task, const EpisodePlan& plan,
                             std::span<const Silenced> silenced) {
  EpisodeOutcomes outcomes;
  roll_out(policy, task, plan, silenced,
           [&](std::size_t /*episode*/, const std::vector<RecordedStep>& steps) { outcomes.add(steps); });
  return outcomes;
}

}  // namespace lpcheck
