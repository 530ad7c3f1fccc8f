#include "lib/interpret/likeness.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/random.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kLikenessSamples = 4096;

std::vector<double> sample_around(const std::set<Rational>& thresholds, const Interval& range, Random& random) {
  const auto finite = [](const Rational& value) { return std::clamp(value.to_double(), -1e300, 1e300); };
  double low = thresholds.empty() ? 0 : finite(*thresholds.begin());
  double high = thresholds.empty() ? 0 : finite(*thresholds.rbegin());
  // Sampling extends well beyond the outermost thresholds, so that a rule whose threshold moved still looks more
  // like itself than like its neighbour.
  const double margin =
      high > low ? std::max(1.5 * (high - low), std::abs(high + low) / 20) : std::max(std::abs(low), 1.0);
  low = range.low ? finite(range.low->value) : low - margin;
  high = range.high ? finite(range.high->value) : high + margin;
  std::vector<double> values(kLikenessSamples);
  for (double& value : values) value = random.uniform(low, high);
  return values;
}

double overlap_share(const Bits& a, const Bits& b) {
  const std::size_t both = a.count_both(b);
  const std::size_t either = a.count() + b.count() - both;
  return either == 0 ? 0 : static_cast<double>(both) / static_cast<double>(either);
}

}  // namespace

Thresholds thresholds_of(const Neuron& neuron) {
  Thresholds thresholds;
  for (const Rule& rule : neuron.rules) {
    for_each_atom(rule.formula, [&](const Atom& atom) {
      if (const auto threshold = as_threshold(atom)) thresholds[threshold->variable].insert(threshold->value);
    });
  }
  return thresholds;
}

Likeness::Likeness(const Program& first, const Program& second, const std::vector<std::string>& variables,
                   const Formula& domain) {
  Thresholds thresholds;
  for (const Program* program : {&first, &second}) {
    for (const Neuron& neuron : program->neurons) {
      for (auto& [variable, values] : thresholds_of(neuron)) thresholds[variable].merge(values);
    }
  }
  Random random(0);
  const Box ranges = first.ranges();
  std::vector<std::vector<double>> states;
  states.reserve(variables.size());
  for (const std::string& variable : variables) {
    states.push_back(sample_around(thresholds[variable], ranges.side(variable), random));
  }
  for (const auto& [program, regions] : {std::pair(&first, &first_), std::pair(&second, &second_)}) {
    for (const Neuron& neuron : program->neurons) {
      Predicates predicates(variables);
      std::vector<std::size_t> positions;
      positions.reserve(neuron.rules.size());
      for (const Rule& rule : neuron.rules) positions.push_back(predicates.add(conjunction({domain, rule.formula})));
      const std::vector<Bits> truth = predicates.evaluate(states, kLikenessSamples);
      std::vector<Bits>& own = regions->emplace_back();
      for (const std::size_t position : positions) own.push_back(truth[position]);
    }
  }
}

double Likeness::of_rules(RuleRef first, RuleRef second) const {
  return overlap_share(first_[first.neuron][first.rule], second_[second.neuron][second.rule]);
}

double Likeness::of_neurons(std::size_t first, std::size_t second) const {
  double weighted = 0;
  double states = 0;
  for (const auto& [own, others] :
       {std::pair(&first_[first], &second_[second]), std::pair(&second_[second], &first_[first])}) {
    for (const Bits& rule : *own) {
      double closest = 0;
      for (const Bits& other : *others) closest = std::max(closest, overlap_share(rule, other));
      weighted += closest * static_cast<double>(rule.count());
      states += static_cast<double>(rule.count());
    }
  }
  return states == 0 ? 1 : weighted / states;
}

}  // namespace lpcheck
