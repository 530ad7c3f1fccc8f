#include "lib/interpret/neuron_health.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <map>

namespace lpcheck {
namespace {

/// As a calibration writes it: `low <= sum <= high`.
bool is_written_slab(const Rule& rule) {
  const std::vector<Formula>& sides = rule.formula.operands;
  const auto is_at_most = [](const Formula& side) {
    return side.kind == Formula::Kind::kAtom && side.atom.relation == Relation::kLessEqual;
  };
  return rule.formula.kind == Formula::Kind::kAnd && sides.size() == 2 && std::ranges::all_of(sides, is_at_most) &&
         sides[0].atom.left.terms.empty() && sides[1].atom.right.terms.empty();
}

struct SlabEnds {
  double middle;
  double half_width;
};

SlabEnds ends_of(const Rule& rule) {
  const double low = rule.formula.operands[0].atom.left.constant.to_double();
  const double high = rule.formula.operands[1].atom.right.constant.to_double();
  return {(low + high) / 2, (high - low) / 2};
}

}  // namespace

std::vector<std::size_t> bands_of(const Neuron& neuron, std::span<const double> responses) {
  std::vector<double> edges;
  for (const When& when : neuron.whens) {
    if (when.response.high) edges.push_back(when.response.high->value.to_double());
  }
  std::vector<std::size_t> rules;
  for (const double response : responses) {
    const auto band =
        static_cast<std::size_t>(std::ranges::count_if(edges, [&](double edge) { return edge < response; }));
    rules.push_back(neuron.whens[std::min(band, neuron.whens.size() - 1)].rule);
  }
  return rules;
}

double band_spread(std::span<const std::uint64_t> counts) {
  double steps = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t band = 0; band < counts.size(); ++band) {
    steps += static_cast<double>(counts[band]);
    sum += static_cast<double>(counts[band] * band);
    squares += static_cast<double>(counts[band] * band * band);
  }
  return steps > 0 ? std::sqrt(std::max(squares / steps - std::pow(sum / steps, 2), 0.0)) : 0;
}

std::vector<double> mean_squared_slacks(const Program& program, const std::vector<std::vector<double>>& responses) {
  constexpr double kLeastPivot = 1e-9;
  std::map<std::string, Eigen::Index> variables;
  for (const std::string& name : program.variables()) variables.emplace(name, variables.size());
  const auto neurons = static_cast<Eigen::Index>(program.neurons.size());
  Eigen::MatrixXd normals = Eigen::MatrixXd::Zero(neurons, std::ssize(variables));
  Eigen::MatrixXd middles = Eigen::MatrixXd::Zero(neurons, std::ssize(responses.front()));
  for (Eigen::Index n = 0; n < neurons; ++n) {
    const Neuron& neuron = program.neurons[static_cast<std::size_t>(n)];
    if (neuron.whens.empty() || !std::ranges::all_of(neuron.rules, is_written_slab)) continue;
    const double half_width = ends_of(neuron.rules.front()).half_width;
    if (!(half_width > 0)) continue;
    for (const Term& term : neuron.rules.front().formula.operands.back().atom.left.terms)
      normals(n, variables.at(term.variable)) = term.coefficient.to_double() / half_width;
    std::vector<double> of_rule;
    for (const Rule& rule : neuron.rules) of_rule.push_back(ends_of(rule).middle / half_width);
    Eigen::Index step = 0;
    for (const std::size_t rule : bands_of(neuron, responses[static_cast<std::size_t>(n)]))
      middles(n, step++) = of_rule[rule];
  }
  for (auto column : normals.colwise()) column.normalize();
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(normals);
  const Eigen::MatrixXd basis =
      factors.householderQ() * Eigen::MatrixXd::Identity(neurons, factors.setThreshold(kLeastPivot).rank());
  const Eigen::VectorXd slacks = (middles - basis * (basis.transpose() * middles)).array().square().rowwise().mean();
  return {slacks.begin(), slacks.end()};
}

std::optional<NeuronAtFault> neuron_at_fault(const Program& program,
                                             const std::vector<std::vector<double>>& responses) {
  // Ice and a payload raise the slack of many neurons, and a fault in one raises its own far above the rest.
  constexpr double kLeastRatio = 3;
  constexpr double kLeastLead = 2;
  const std::vector<double> slacks = mean_squared_slacks(program, responses);
  std::vector<NeuronAtFault> ranked;
  for (std::size_t n = 0; n < slacks.size(); ++n) {
    const double healthy = meta_number(program.neurons[n].meta, kSlackKey).value_or(0).to_double();
    if (healthy > 0) ranked.push_back({n, slacks[n] / healthy});
  }
  std::ranges::stable_sort(ranked, std::greater(), &NeuronAtFault::ratio);
  if (ranked.size() < 2 || !(ranked[0].ratio > std::max(kLeastRatio, kLeastLead * ranked[1].ratio)))
    return std::nullopt;
  return ranked[0];
}

}  // namespace lpcheck
