#include "frontends/workflows/ablate.hpp"

#include <algorithm>
#include <numeric>

#include "frontends/binding/episodes.hpp"
#include "lib/effects/action_effects.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/support/time_budget.hpp"
#include "solver/programs/reduce.hpp"

namespace lpcheck {
namespace {

Route first_route(const Task& task, std::uint64_t seed) {
  Route route;
  replay(task, seed, 0, {}, [&](std::size_t /*step*/, const Environment& environment) { route = environment.route(); });
  if (route.centre.size() < 2) refuse("--plot draws the path along a route, and {} has none", task.name);
  return route;
}

AblateResult::Path first_path(const Policy& policy, const Task& task, std::uint64_t seed,
                              std::span<const Silenced> silenced) {
  AblateResult::Path path;
  roll_out(policy, task, {1, seed}, silenced, [&](std::size_t episode, const std::vector<RecordedStep>& steps) {
    replay(task, seed, episode, steps, [&](std::size_t /*step*/, const Environment& environment) {
      path.points.push_back(environment.position());
      path.arrived = environment.has_arrived();
    });
  });
  return path;
}

}  // namespace

AblateResult ablate(const PolicyFile& file, const Task& task, const AblateRequest& request) {
  require_neurons_to_silence(file);
  const TimeBudget budget(request.timeout);
  const std::vector<std::string> names = numbered_names("z", file.policy.layer().neurons.size());
  const auto sets = neuron_sets(request.sets, names);
  if (request.program && !std::ranges::is_permutation(request.program->program.neuron_names(), names)) {
    refuse("{}: its neurons are not the policy's {}", request.program->name, abridge(names));
  }
  const Route route = request.paths ? first_route(task, request.plan.seed) : Route();
  const auto path = [&](std::span<const Silenced> silenced) {
    return request.paths ? first_path(file.policy, task, request.plan.seed, silenced) : AblateResult::Path();
  };
  const RecordedEpisodes recorded(file, task, request.plan);
  const Dataset data = recorded.dataset();
  const ProgramFile rules = request.program
                                ? *request.program
                                : ProgramFile{file.name, extract_program(data, extraction_options_for(task)).program};
  const std::vector<double>& intact = recorded.summary.episodes.returns;
  // Reducing the rules only makes them easier to read, so most of the time is kept for the episodes.
  AblateResult result{recorded.summary.binding,
                      task.name,
                      request.plan.episodes,
                      request.at_mean,
                      mean_of(intact, request.plan.seed),
                      {},
                      reduce(rules, std::nullopt, {budget.seconds_left(0.25)}).program,
                      route,
                      path({}),
                      task.robot ? std::optional(recorded.summary.episodes.failures()) : std::nullopt};

  for (const std::vector<std::size_t>& members : sets) {
    AblateResult::Ablation& ablation = result.ablations.emplace_back();
    std::vector<Silenced> silenced;
    for (const std::size_t neuron : members) {
      const std::vector<double>& responses = data.responses[neuron];
      silenced.push_back({neuron, request.at_mean ? std::accumulate(responses.begin(), responses.end(), 0.0) /
                                                        static_cast<double>(responses.size())
                                                  : 0});
      ablation.neurons.push_back(names[neuron]);
      ablation.held_at.push_back(silenced.back().value);
    }
    EpisodeOutcomes outcomes = try_episodes(file.policy, task, request.plan, silenced);
    std::vector<double>& returns = outcomes.returns;
    ablation.failures = outcomes.failures();
    ablation.mean_return = mean_of(returns, request.plan.seed);
    std::ranges::transform(returns, intact, returns.begin(), std::minus());
    ablation.change = mean_of(returns, request.plan.seed);
    ablation.path = path(silenced);
  }
  return result;
}

}  // namespace lpcheck
