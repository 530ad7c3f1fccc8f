#include "lib/train/simulator.hpp"

#include <algorithm>

#include "lib/support/spacing.hpp"

namespace lpcheck {
namespace {

Steps steps_of_episode(const Task& task, const Controller& controller, std::uint64_t seed, std::size_t episode) {
  Steps steps;
  const std::vector<RecordedStep> results = run_episode(task, seed, episode, [&](const auto& state, const auto& seen) {
    return task.action_for(controller(steps.states.emplace_back(state), steps.observations.emplace_back(seen)));
  });
  steps.add(results);
  steps.episodes.resize(steps.size());
  return steps;
}

}  // namespace

void Steps::append(const Steps& later) {
  const std::size_t first_episode = episodes.empty() ? 0 : episodes.back() + 1;
  states.insert(states.end(), later.states.begin(), later.states.end());
  observations.insert(observations.end(), later.observations.begin(), later.observations.end());
  for (const std::size_t episode : later.episodes) episodes.push_back(first_episode + episode);
  EpisodeOutcomes::append(later);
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

Steps run_episodes(const Task& task, const std::function<Controller()>& make_controller, const EpisodePlan& plan) {
  std::vector<Steps> episodes(plan.episodes);
  for_each_episode(task, episodes.size(),
                   [&](std::size_t e) { episodes[e] = steps_of_episode(task, make_controller(), plan.seed, e); });
  Steps all;
  for (const Steps& episode : episodes) all.append(episode);
  return all;
}

Steps run_episodes(const Task& task, const Policy& policy, const EpisodePlan& plan) {
  const auto make_controller = [&]() -> Controller {
    return [&, actor = std::make_shared<Actor>(actor_in(task, policy))](const auto& state, const auto& observation) {
      return output_for(*actor, policy, task, state, observation);
    };
  };
  return run_episodes(task, make_controller, plan);
}

std::vector<Slot> response_slots(const Policy& policy) {
  std::vector<Slot> slots;
  for (const std::vector<Slot>& places : policy.layer().neurons) slots.push_back(places.back());
  return slots;
}

}  // namespace lpcheck
