#include "solver/check/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

using ByState = std::map<std::string, double>;

ByState sampled_spreads(const Portrait& portrait) {
  ByState spreads;
  const auto steps = static_cast<double>(portrait.sample.size());
  for (std::size_t v = 0; v < portrait.variables.size() && steps > 1; ++v) {
    double mean = 0;
    double variance = 0;
    for (const Portrait::Step& step : portrait.sample) mean += step.state[v] / steps;
    for (const Portrait::Step& step : portrait.sample) variance += std::pow(step.state[v] - mean, 2) / steps;
    spreads[portrait.variables[v]] = std::sqrt(variance);
  }
  return spreads;
}

void add_state_weights(const Atom& atom, const ByState& spreads, double weight, ByState& weights) {
  std::vector<std::pair<const std::string*, double>> terms;
  double total = 0;
  for (const Linear* side : {&atom.left, &atom.right}) {
    for (const Term& term : side->terms) {
      const auto spread = spreads.find(term.variable);
      terms.emplace_back(&term.variable,
                         std::abs(term.coefficient.to_double()) * (spread == spreads.end() ? 1 : spread->second));
      total += terms.back().second;
    }
  }
  if (total == 0 || !std::isfinite(total)) return;
  for (const auto& [state, size] : terms) weights[*state] += weight * size / total;
}

std::vector<Ranking::StateShare> states_used(const Neuron& neuron, std::span<const RuleTally> tallies,
                                             const ByState& spreads) {
  ByState weights;
  for (std::size_t r = 0; r < neuron.rules.size(); ++r) {
    for_each_atom(neuron.rules[r].formula, [&](const Atom& atom) {
      add_state_weights(atom, spreads, static_cast<double>(tallies[r].inferred), weights);
    });
  }
  double total = 0;
  for (const auto& [state, weight] : weights) total += weight;
  std::vector<Ranking::StateShare> shares;
  for (const auto& [state, weight] : weights) {
    if (weight > 0) shares.push_back({state, weight / total});
  }
  std::ranges::stable_sort(shares, std::greater(), &Ranking::StateShare::share);
  return shares;
}

double lift_of(std::span<const RuleTally> tallies, std::uint64_t steps) {
  const auto share = [&](std::uint64_t count) { return share_of(count, steps).value_or(0); };
  double lift = 0;
  for (const RuleTally& rule : tallies) lift += share(rule.correct) - share(rule.inferred) * share(rule.holds);
  return lift;
}

}  // namespace

Ranking rank_neurons(const ProgramFile& file, const Score& score, const Portrait& portrait,
                     const std::optional<ActionEffects>& effects) {
  using Basis = Ranking::Basis;
  Ranking ranking{effects ? Basis::kEffect : score.has_states ? Basis::kLift : Basis::kConflicts};
  const ByState spreads = sampled_spreads(portrait);
  std::span<const RuleTally> remaining = score.rules;
  for (const Neuron& neuron : file.program.neurons) {
    const std::span<const RuleTally> tallies = remaining.first(neuron.rules.size());
    remaining = remaining.subspan(tallies.size());
    Ranking::Entry entry{.neuron = ranking.entries.size(), .states = states_used(neuron, tallies, spreads)};
    if (score.has_states) entry.lift = lift_of(tallies, score.total.steps);
    entry.conflicts = share_of(score.neurons[entry.neuron].conflicting_steps, score.total.steps).value_or(0);
    ranking.entries.push_back(std::move(entry));
  }
  if (effects) {
    const std::vector<std::optional<std::size_t>> positions = layer_positions(file, effects->binding);
    for (const ActionEffects::Ablation& ablation : effects->ablations) {
      const auto place = std::ranges::find(positions, std::optional(ablation.neurons.front()));
      if (place == positions.end()) continue;
      Ranking::Entry& entry = ranking.entries[static_cast<std::size_t>(place - positions.begin())];
      entry.effect = ablation.effect;
      entry.mean_shift = ablation.mean_shift;
    }
  }
  // What is not measured is equal for all, and so leaves the order to the next.
  std::ranges::stable_sort(ranking.entries, std::greater(), [](const Ranking::Entry& entry) {
    return std::tuple(entry.effect, entry.lift, entry.conflicts);
  });
  return ranking;
}

std::string_view basis_name(Ranking::Basis basis) {
  switch (basis) {
    case Ranking::Basis::kEffect: return "effect";
    case Ranking::Basis::kLift: return "lift";
    case Ranking::Basis::kConflicts: break;
  }
  return "conflicts";
}

}  // namespace lpcheck
