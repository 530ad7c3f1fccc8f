#include "lib/train/simulator.hpp"

#include <algorithm>
#include <numeric>

#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/spacing.hpp"

namespace lpcheck {
namespace {

Steps steps_of_episode(const Simulator& simulator, const Controller& controller, std::uint64_t seed,
                       std::size_t episode) {
  Steps steps;
  const std::vector<double> rewards =
      run_episode(simulator.task, seed, episode, [&](const auto& state, const auto& seen) {
        std::vector<double> action = simulator.task.action_for(
            controller(steps.states.emplace_back(state), steps.observations.emplace_back(seen)));
        for (std::size_t a = 0; a < simulator.action_limits.size(); ++a)
          action[a] = std::clamp(action[a], simulator.action_limits[a].low, simulator.action_limits[a].high);
        return action;
      });
  steps.returns = {std::accumulate(rewards.begin(), rewards.end(), 0.0)};
  steps.episodes.resize(steps.size());
  InterruptScope::poll();
  return steps;
}

}  // namespace

Simulator Simulator::of(Task task) {
  std::vector<Enclosure> limits(task.discrete ? 0 : task.actions, {-task.action_limit, task.action_limit});
  return {std::move(task), std::move(limits)};
}

void Steps::append(const Steps& later) {
  const std::size_t first_episode = episodes.empty() ? 0 : episodes.back() + 1;
  states.insert(states.end(), later.states.begin(), later.states.end());
  observations.insert(observations.end(), later.observations.begin(), later.observations.end());
  for (const std::size_t episode : later.episodes) episodes.push_back(first_episode + episode);
  returns.insert(returns.end(), later.returns.begin(), later.returns.end());
}

void Steps::append_step(const Steps& from, std::size_t row) {
  states.push_back(from.states[row]);
  observations.push_back(from.observations[row]);
  episodes.push_back(from.episodes[row]);
}

std::array<Steps, 2> Steps::halves() const {
  std::array<Steps, 2> both;
  for (std::size_t i = 0; i < (size() + 1) / 2; ++i) {
    both[0].append_step(*this, i);
    both[1].append_step(*this, size() / 2 + i);
  }
  return both;
}

Steps Steps::thinned_to(std::size_t most) const {
  Steps kept;
  for (const std::size_t step : evenly_spaced(size(), most)) kept.append_step(*this, step);
  return kept;
}

Steps run_episodes(const Simulator& simulator, const std::function<Controller()>& make_controller,
                   const EpisodePlan& plan) {
  std::vector<Steps> episodes(plan.episodes);
  const auto run = [&](std::size_t e) { episodes[e] = steps_of_episode(simulator, make_controller(), plan.seed, e); };
  if (simulator.is_callers) {
    for (std::size_t e = 0; e < episodes.size(); ++e) run(e);
  } else {
    parallel_for(episodes.size(), run);
  }
  Steps all;
  for (const Steps& episode : episodes) all.append(episode);
  return all;
}

Steps run_episodes(const Simulator& simulator, const Policy& policy, const EpisodePlan& plan) {
  const auto make_controller = [&]() -> Controller {
    return [&, actor = std::make_shared<Actor>(policy, 1)](const auto& state, const auto& observation) {
      return output_for(*actor, policy, simulator.task, state, observation);
    };
  };
  return run_episodes(simulator, make_controller, plan);
}

std::vector<Slot> response_slots(const Policy& policy) {
  std::vector<Slot> slots;
  for (const std::vector<Slot>& places : policy.layer().neurons) slots.push_back(places.back());
  return slots;
}

}  // namespace lpcheck
