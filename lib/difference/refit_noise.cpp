#include "lib/difference/refit_noise.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "lib/interpret/interpreter.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kRefits = 20;
/// One more refit falls outside the spread of the others once in ten times, and a wide layer has hundreds of neurons.
constexpr double kSpreadFactor = 2;
/// Smaller changes are not worth a failure, however steady the refits are.
constexpr double kLeastChangeInR2 = 0.02;
constexpr double kLeastChangeInAccuracy = 0.1;

std::size_t position_of_neuron(const Program& program, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(program.neurons, name, &Neuron::name) - program.neurons.begin());
}

std::vector<RuleQuality> rule_qualities(const Program& program, const Dataset& data) {
  const Interpreter interpreter(program);
  const std::vector<std::vector<std::uint32_t>> rules = true_rules(program, data);
  const auto steps = static_cast<double>(data.rows());
  std::vector<RuleQuality> qualities;
  for (std::size_t n = 0; n < rules.size(); ++n) {
    const std::size_t own = position_of_neuron(program, data.neuron_names[n]);
    const std::vector<double>& responses = data.responses[n];
    const auto [mean, variance] = Moments::of(responses);
    std::vector<double> counts(program.neurons[own].rules.size() + 1);
    std::vector<double> sums(counts.size());
    RuleQuality& quality = qualities.emplace_back();
    for (std::size_t row = 0; row < responses.size(); ++row) {
      ++counts[rules[n][row]];
      sums[rules[n][row]] += responses[row] - mean;
      if (interpreter.infer(own, responses[row]) == interpreter.first_rule(own) + rules[n][row])
        quality.accuracy += 1 / steps;
    }
    if (variance == 0) continue;
    const double squares = variance * steps;
    for (std::size_t r = 0; r < counts.size(); ++r)
      quality.r2 += counts[r] > 0 ? sums[r] * sums[r] / counts[r] / squares : 0;
  }
  return qualities;
}

/// Whole episodes, drawn without replacement.
Dataset part_of(const Dataset& data, double share, Random& random) {
  const std::vector<std::uint32_t> units = resampling_units(data);
  std::vector<std::size_t> order(std::ranges::max(units) + 1);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const double kept = std::ceil(share * static_cast<double>(order.size()));
  Dataset part{data.state_names, data.neuron_names};
  part.states.resize(data.states.size());
  part.responses.resize(data.responses.size());
  for (std::size_t row = 0; row < data.rows(); ++row) {
    if (static_cast<double>(order[units[row]]) >= kept) continue;
    for (std::size_t s = 0; s < data.states.size(); ++s) part.states[s].push_back(data.states[s][row]);
    for (std::size_t n = 0; n < data.responses.size(); ++n) part.responses[n].push_back(data.responses[n][row]);
  }
  return part;
}

}  // namespace

std::vector<std::uint32_t> resampling_units(const Dataset& data) {
  constexpr std::size_t kLeastEpisodes = 6;
  constexpr std::size_t kBlocks = 20;
  std::vector<std::uint32_t> units(data.rows());
  std::map<std::size_t, std::uint32_t> positions;
  for (const EpisodeRun& run : data.runs) {
    const std::uint32_t unit = positions.try_emplace(run.episode, positions.size()).first->second;
    for (std::size_t row = run.begin; row < run.end; ++row) units[row] = unit;
  }
  if (positions.size() >= kLeastEpisodes) return units;
  for (std::size_t row = 0; row < units.size(); ++row)
    units[row] = static_cast<std::uint32_t>(row * std::min(kBlocks, units.size()) / units.size());
  return units;
}

std::vector<std::vector<std::uint32_t>> true_rules(const Program& program, const Dataset& data) {
  Predicates predicates(data.state_names);
  std::vector<std::vector<std::size_t>> positions;
  for (const std::string& name : data.neuron_names) {
    positions.emplace_back();
    for (const Rule& rule : program.neurons[position_of_neuron(program, name)].rules)
      positions.back().push_back(predicates.add(rule.formula));
  }
  std::vector<std::vector<double>> columns;
  for (const std::vector<float>& column : data.states) columns.emplace_back(column.begin(), column.end());
  const std::vector<Bits> holding = predicates.evaluate(columns, data.rows());

  std::vector<std::vector<std::uint32_t>> rules;
  for (const std::vector<std::size_t>& own : positions) {
    std::vector<std::uint32_t>& by_step = rules.emplace_back(data.rows(), own.size());
    for (auto r = static_cast<std::uint32_t>(own.size()); r-- > 0;)
      holding[own[r]].for_each([&](std::size_t row) { by_step[row] = r; });
  }
  return rules;
}

std::vector<RuleChange> compare_rule_fits(const Program& before, const Program& after, const Dataset& data,
                                          const ExtractionOptions& refit, std::optional<std::size_t> fitted_steps) {
  // A fit on a third of the episodes strays from one on all of them as far as a fit on as many others does.
  const double share = static_cast<double>(std::min(fitted_steps.value_or(data.rows()), data.rows())) /
                       static_cast<double>(3 * data.rows());
  std::vector<std::vector<RuleQuality>> refits{rule_qualities(extract_program(data, refit).program, data)};
  for (std::size_t i = 0; i < kRefits; ++i) {
    InterruptScope::poll();
    Random random(0, i);
    refits.push_back(rule_qualities(extract_program(part_of(data, share, random), refit).program, data));
  }

  const std::vector<RuleQuality> old_fit = rule_qualities(before, data);
  const std::vector<RuleQuality> new_fit = rule_qualities(after, data);
  std::vector<RuleChange> changes;
  for (std::size_t n = 0; n < old_fit.size(); ++n) {
    const auto change_in = [&](double RuleQuality::*measure, double least) {
      const auto [lowest, highest] = std::ranges::minmax(refits, {}, [&](const auto& one) { return one[n].*measure; });
      return MeasuredChange{std::abs(new_fit[n].*measure - old_fit[n].*measure),
                            least + kSpreadFactor * (highest[n].*measure - lowest[n].*measure)};
    };
    const auto rules_in = [&](const Program& program) {
      return static_cast<double>(program.neurons[position_of_neuron(program, data.neuron_names[n])].rules.size());
    };
    const double further_rules = std::abs(rules_in(after) - rules_in(before));
    // Splits that are barely worth their keep are pruned in one fit and not in the next.
    const double variance = refit.relative_alpha ? 1 : Moments::of(data.responses[n]).variance;
    const double one_split = variance > refit.tree.alpha ? refit.tree.alpha / variance : 1;
    changes.push_back({old_fit[n], new_fit[n],
                       change_in(&RuleQuality::r2, kLeastChangeInR2 + one_split * (1 + further_rules)),
                       change_in(&RuleQuality::accuracy, kLeastChangeInAccuracy)});
    // Fewer rules are easier to infer, and a single one is always inferred.
    if (further_rules > 0) {
      const bool has_single_rule = std::min(rules_in(before), rules_in(after)) < 2;
      changes.back().accuracy.noise = std::max(changes.back().accuracy.noise, has_single_rule ? 1 : 0.5);
    }
  }
  return changes;
}

}  // namespace lpcheck
