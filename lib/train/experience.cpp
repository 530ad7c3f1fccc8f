#include "lib/train/experience.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/support/parallel.hpp"

namespace lpcheck {

Random training_episode_random(std::uint64_t seed, std::uint64_t episode) {
  // Evaluation numbers its episodes from 0, and so never sets the top bit.
  return Random(seed, episode | std::uint64_t{1} << 63U);
}

void put(std::span<float> node_values, std::size_t sequence, std::span<const double> values) {
  const std::size_t batch = values.empty() ? 0 : node_values.size() / values.size();
  for (std::size_t i = 0; i < values.size(); ++i) node_values[i * batch + sequence] = static_cast<float>(values[i]);
}

void take(std::span<const float> node_values, std::size_t sequence, std::span<double> values) {
  const std::size_t batch = values.empty() ? 0 : node_values.size() / values.size();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = node_values[i * batch + sequence];
}

Collector::Collector(const Task& task, const TrainingSettings& settings, const Policy& policy, const Graph& critic,
                     TrainingState& state)
    : task_(task),
      settings_(settings),
      policy_(policy),
      value_node_(static_cast<NodeId>(critic.nodes().size() - 1)),
      actor_(policy.graph, {&policy.action, 1}, settings.environments),
      critic_(critic, {&value_node_, 1}, settings.environments),
      discounted_returns_{state_entry(state, "discounted_returns", {0, 0, 0})} {
  const std::size_t action_size = task.discrete ? 1 : task.actions;
  for (std::size_t e = 0; e < settings.environments; ++e) {
    const std::string name = fmt::format("environment{}.", e);
    const Lane& lane = lanes_.emplace_back(Lane{
        task.make(), state_entry(state, name + "tallies", {0, 0, 0}),
        state_entry(state, name + "memory", std::vector<double>(policy.graph.memory())), &state[name + "actions"]});
    start_episode(e);
    for (std::size_t at = 0; at + action_size <= lane.actions->size(); at += action_size) {
      lane.environment->step(std::span(*lane.actions).subspan(at, action_size));
    }
  }
}

void Collector::start_episode(std::size_t lane) {
  const auto episode = static_cast<std::uint64_t>(lanes_[lane].tallies[0]) * settings_.environments + lane;
  Random random = training_episode_random(settings_.seed, episode);
  lanes_[lane].environment->reset(random);
}

std::vector<double> Collector::values_of(const std::vector<std::vector<double>>& observations) {
  for (std::size_t e = 0; e < observations.size(); ++e) {
    task_.require_declared_size(observations[e]);
    put(critic_.values(Graph::kInputNode), e, observations[e]);
  }
  critic_.forward();
  return {critic_.values(value_node_).begin(), critic_.values(value_node_).end()};
}

void Collector::act(std::size_t lane, Transition& transition) {
  const auto& [environment, tallies, memory, actions] = lanes_[lane];
  if (settings_.conflict_weight > 0) {
    transition.state = environment->state();
    for (const std::vector<Slot>& places : policy_.layer().neurons)
      transition.responses.push_back(actor_.values(places.back().node)[places.back().index * lanes_.size() + lane]);
  }
  const std::vector<double> action =
      task_.action_for(task_.discrete ? std::vector{transition.action[0]} : transition.action);
  actions->insert(actions->end(), action.begin(), action.end());
  const Environment::StepResult outcome = environment->step(action);
  transition.reward = outcome.reward;
  transition.next_value = outcome.terminated ? 0 : 1;
  transition.ends_episode = outcome.terminated || outcome.truncated;
}

void Collector::tally(std::size_t lane, const Transition& transition, Experience& experience) {
  const auto& [environment, tallies, memory, actions] = lanes_[lane];
  tallies[1] += transition.reward;
  discounted_returns_.add(tallies[2] = settings_.discount * tallies[2] + transition.reward);
  take(actor_.values(policy_.graph.next_memory()), lane, memory);
  if (!transition.ends_episode) return;
  experience.returns.push_back(tallies[1]);
  ++tallies[0];
  tallies[1] = tallies[2] = 0;
  std::ranges::fill(memory, 0);
  actions->clear();
}

Experience Collector::collect(std::span<const double> actor_weights, std::span<const double> critic_weights,
                              const Exploration& exploration, Random& random) {
  std::ranges::copy(actor_weights, actor_.weights().begin());
  std::ranges::copy(critic_weights, critic_.weights().begin());
  const std::size_t threads = std::min(thread_count(), lanes_.size());
  Experience experience{std::vector<Transition>(settings_.batch())};
  std::vector<std::vector<double>> observations;
  for (const Lane& lane : lanes_) observations.push_back(lane.environment->observation());
  std::vector<double> values = values_of(observations);
  for (std::size_t step = 0; step < settings_.horizon; ++step) {
    const auto at = [&](std::size_t lane) -> Transition& {
      return experience.transitions[lane * settings_.horizon + step];
    };
    for (std::size_t e = 0; e < lanes_.size(); ++e) {
      at(e) = {observations[e],
               {lanes_[e].memory.begin(), lanes_[e].memory.end()},
               lanes_[e].actions->empty(),
               std::vector<double>(task_.actions)};
      at(e).value = values[e];
      put(actor_.values(Graph::kInputNode), e, observations[e]);
      put(actor_.values(Graph::kMemoryNode), e, lanes_[e].memory);
    }
    actor_.forward();
    for (std::size_t e = 0; e < lanes_.size(); ++e) {
      Transition& transition = at(e);
      take(actor_.values(policy_.action), e, transition.outputs);
      transition.action = exploration.draw(transition.outputs, random);
      transition.log_probability = exploration.log_probability(transition.outputs, transition.action);
    }
    // A task for each lane would cost more than a step of the pendulum does.
    parallel_for(threads, [&](std::size_t thread) {
      for (std::size_t e = lanes_.size() * thread / threads; e < lanes_.size() * (thread + 1) / threads; ++e) {
        act(e, at(e));
        observations[e] = lanes_[e].environment->observation();
      }
    });
    for (std::size_t e = 0; e < lanes_.size(); ++e) tally(e, at(e), experience);
    values = values_of(observations);
    bool restarted = false;
    for (std::size_t e = 0; e < lanes_.size(); ++e) {
      at(e).next_value *= values[e];
      if (!at(e).ends_episode) continue;
      start_episode(e);
      observations[e] = lanes_[e].environment->observation();
      restarted = true;
    }
    if (restarted) values = values_of(observations);
  }
  estimate_advantages(experience);
  return experience;
}

void Collector::estimate_advantages(Experience& experience) const {
  const double scale = settings_.normalise_rewards ? 1 / discounted_returns_.get().scale() : 1;
  double later = 0;
  for (std::size_t i = experience.transitions.size(); i-- > 0;) {
    Transition& now = experience.transitions[i];
    if (now.ends_episode || (i + 1) % settings_.horizon == 0) later = 0;
    later = now.advantage =
        now.reward * scale + settings_.discount * (now.next_value + settings_.gae_lambda * later) - now.value;
  }
}

}  // namespace lpcheck
