#include "lib/metrics/rates.hpp"

#include <algorithm>
#include <cmath>

#include "lib/interpret/extraction.hpp"

namespace lpcheck {
namespace {

double real(std::uint64_t count) { return static_cast<double>(count); }

Rates resampled_rates(const Score& score, const std::vector<StepTally>& parts, ResamplingSeed seed) {
  std::vector<std::vector<double>> units;
  for (const StepTally& part : parts) {
    if (part.steps == 0) continue;
    units.push_back({real(part.steps), real(part.conflicting + part.unknown),
                     real(part.conflicting_pairs + part.unknown_pairs), part.accuracy, real(part.containing)});
  }
  if (units.empty()) return {};
  const auto statistic = [&](std::span<const double> sums) {
    std::vector<std::optional<double>> rates{
        sums[1] / sums[0], sums[2] / (sums[0] * real(neuron_pairs(score))), {}, {}};
    if (score.has_states) {
      rates[2] = sums[3] / (sums[0] * real(score.neurons.size()) * StepTally::kAccuracyUnit);
      rates[3] = sums[4] / sums[0];
    }
    return rates;
  };
  const std::vector<Estimate> estimates = bootstrap(units, statistic, seed);
  return {estimates[0], estimates[1], estimates[2], estimates[3]};
}

/// On the network that it was extracted from, an interpreter names the true rule far more often than chance would, and
/// about as often as it did at extraction. Neurons with a single rule say nothing either way.
bool inferences_are_wrong(const Program& program, const Score& score) {
  constexpr double kLeastSkill = 0.2;
  constexpr double kMostPrecisionLost = 0.3;
  const double steps = real(score.total.steps);
  double inferred = 0;
  double correct = 0;
  double by_chance = 0;
  double at_extraction = 0;
  bool all_stored = true;
  std::size_t number = 0;
  for (const Neuron& neuron : program.neurons) {
    const auto other_rule = [&](const When& when) { return when.rule != neuron.whens.front().rule; };
    const bool tells_rules_apart = std::ranges::any_of(neuron.whens, other_rule);
    for (const Rule& rule : neuron.rules) {
      const RuleTally& tally = score.rules[number++];
      if (!tells_rules_apart || tally.inferred == 0) continue;
      const auto precision = meta_number(rule.meta, kPrecisionKey);
      all_stored = all_stored && precision;
      inferred += real(tally.inferred);
      correct += real(tally.correct);
      by_chance += real(tally.inferred) * real(tally.holds) / steps;
      at_extraction += real(tally.inferred) * precision.value_or(0).to_double();
    }
  }
  if (all_stored) return at_extraction - correct > kMostPrecisionLost * inferred;
  return inferred - correct > kMostPrecisionLost * inferred &&
         correct - by_chance < kLeastSkill * (inferred - by_chance);
}

/// Without states: most steps conflict, and about as often as if each neuron chose its rule regardless of the others.
bool conflicts_look_random(const Score& score, const PairVerdicts& pairs) {
  double by_chance = 0;
  for (const auto& [a, b] : pairs.conflicting)
    by_chance += real(score.rules[a].inferred) * real(score.rules[b].inferred);
  by_chance /= real(score.total.steps);
  return 2 * score.total.conflicting > score.total.steps && real(score.total.conflicting_pairs) > 0.75 * by_chance;
}

}  // namespace

Rates rates_of(const Score& score, ResamplingSeed seed) {
  Rates rates = resampled_rates(score, score.resamples_episodes() ? score.episodes : score.blocks.tallies, seed);
  if (score.scan.no_returns.empty()) {
    std::vector<double> returns;
    returns.reserve(score.scan.episodes.size());
    for (const Episode& episode : score.scan.episodes) {
      if (!std::isnan(episode.total_reward)) returns.push_back(episode.total_reward);
    }
    rates.mean_return = mean_of(returns, seed);
  }
  return rates;
}

Rates rates_of(const Score& score, const StepTally& part) { return resampled_rates(score, {part}, std::nullopt); }

std::uint64_t neuron_pairs(const Score& score) {
  return std::max<std::uint64_t>(1, score.neurons.size() * (score.neurons.size() - 1) / 2);
}

std::vector<Rational> path_accuracies(const Program& program, const Score& score) {
  std::vector<Rational> accuracies(program.neurons.size());
  const std::vector<RuleRef> refs = program.rule_refs();
  for (std::size_t r = 0; r < refs.size(); ++r) {
    const std::uint64_t chances = score.total.steps * conjuncts(program.rule(refs[r]).formula).size();
    Rational& accuracy = accuracies[refs[r].neuron];
    accuracy = accuracy + Rational::of_count(score.rules[r].conjuncts_held) / Rational::of_count(chances);
  }
  return accuracies;
}

std::vector<bool> informative_neurons(const Program& program, const Score& score) {
  std::vector<bool> informative;
  auto tally = score.rules.begin();
  for (const Neuron& neuron : program.neurons) {
    std::size_t inferred = 0;
    bool claims_something = false;
    for (const Rule& rule : neuron.rules) {
      if ((tally++)->inferred == 0) continue;
      ++inferred;
      claims_something = claims_something || rule.formula.kind != Formula::Kind::kTrue;
    }
    informative.push_back(inferred >= 2 && claims_something);
  }
  return informative;
}

std::optional<SetPoint> find_set_point(const Score& score) {
  const double steps = real(score.total.steps);
  const double conflicts = real(score.total.conflicting);
  std::optional<SetPoint> starkest;
  for (RuleNumber r = 0; r < score.rules.size(); ++r) {
    const double inside = real(score.rules[r].holds);
    if (inside < 0.6 * steps || inside > 0.95 * steps || conflicts < 0.01 * steps) continue;
    const double conflicts_inside = real(score.rules[r].conflicts_inside);
    const SetPoint found{r, inside / steps, conflicts_inside / inside,
                         (conflicts - conflicts_inside) / (steps - inside)};
    if (found.rate_outside > (starkest ? starkest->rate_outside : 2 * conflicts / steps)) starkest = found;
  }
  return starkest;
}

bool is_saturated(const Score& score) {
  constexpr std::size_t kWidestLayerOfThePaper = 10;
  constexpr double kLeastRate = 0.8;
  return score.neurons.size() > kWidestLayerOfThePaper &&
         real(score.total.conflicting) >= kLeastRate * real(score.total.steps);
}

bool looks_stale(const Program& program, const Score& score, const PairVerdicts& pairs) {
  return score.has_states ? inferences_are_wrong(program, score) : conflicts_look_random(score, pairs);
}

}  // namespace lpcheck
