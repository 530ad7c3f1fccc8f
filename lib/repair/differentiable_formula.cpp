#include "lib/repair/differentiable_formula.hpp"

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

DifferentiableFormula::DifferentiableFormula(const Network& network, const Formula& formula, const Rows& typical_states)
    : root_(Tree::of(flattened(formula), [&](const Atom& atom) { return compile(network, atom); })) {
  const Rows typical_outputs = evaluate_slots(network.graph, outputs_, typical_states);
  root_.change_leaves([&](Comparison& comparison) { comparison.normalise(typical_outputs); });
}

DifferentiableFormula::Tree DifferentiableFormula::compile(const Network& network, const Atom& atom) {
  const Linear difference = atom.difference();
  for (const Term& term : difference.terms) {
    const std::vector<Slot> scores = score_slots(network.graph, network.names.at(term.variable));
    if (scores.empty()) continue;
    if (difference.terms.size() > 1)
      refuse("{} is a choice, so repair can only compare it with a number", quote(term.variable));
    return compile_choice(network.graph, scores, {difference, atom.relation, {}}, term.variable);
  }
  const auto side = [&](int sign) { return compile_sum(network, difference.times(sign), !holds(atom.relation, 0)); };
  if (atom.relation == Relation::kEqual) return {.needs_all = true, .groups = {side(1), side(-1)}};
  if (atom.relation == Relation::kNotEqual) return {.needs_all = false, .groups = {side(1), side(-1)}};
  return side(holds(atom.relation, 1) ? 1 : -1);
}

DifferentiableFormula::Tree DifferentiableFormula::compile_sum(const Network& network, const Linear& positive,
                                                               bool is_strict) {
  const Graph& graph = network.graph;
  Comparison sum{positive.constant.to_double()};
  for (const auto& [name, coefficient] : positive.terms) {
    const ValueId value = network.names.at(name);
    if (network.is_state(name)) {
      sum.state_terms.emplace_back(value, coefficient.to_double());
      continue;
    }
    // A clipped value has no gradient, so the one before the clip is trained.
    Slot slot = graph.slot_of(value);
    if (graph.nodes()[slot.node].op == Operator::kClamp) slot.node = graph.nodes()[slot.node].operands.front();
    sum.output_terms.emplace_back(output_at(slot, name), coefficient.to_double());
    sum.limits.push_back(reach_of(graph, value));
  }
  if (positive.terms.size() != 1 || sum.output_terms.empty()) return {.leaves = {sum}};

  // A bound that the clip or the tanh already settles needs no margin. For any other, the clip makes no difference.
  const double weight = sum.output_terms.front().second;
  const auto [least, most] =
      std::minmax({sum.constant + weight * sum.limits.front().low, sum.constant + weight * sum.limits.front().high});
  if (is_strict ? most <= 0 : most < 0) return {.needs_all = false};
  if (is_strict ? least > 0 : least >= 0) return {.needs_all = true};
  sum.limits.front() = Enclosure::whole();
  return {.leaves = {sum}};
}

DifferentiableFormula::Tree DifferentiableFormula::compile_choice(const Graph& graph, const std::vector<Slot>& slots,
                                                                  const Atom& atom, const std::string& name) {
  std::vector<ValueId> scores;
  for (const Slot slot : slots) scores.push_back(graph.value_of(slot));
  const auto satisfies = [&](std::size_t choice) { return holds(atom, {{name, Rational::of_count(choice)}}); };
  Tree some{.needs_all = false};
  for (const std::vector<Lead>& way : ways_to_win(scores, satisfies)) {
    Tree& wins = some.groups.emplace_back();
    for (const Lead& lead : way) {
      wins.leaves.push_back({.output_terms = {{output_at(graph.slot_of(lead.winner), ""), 1},
                                              {output_at(graph.slot_of(lead.loser), ""), -1}},
                             .limits = {Enclosure::whole(), Enclosure::whole()}});
    }
  }
  return some;
}

std::size_t DifferentiableFormula::output_at(Slot slot, const std::string& name) {
  const auto known =
      std::ranges::find_if(outputs_, [&](Slot one) { return one.node == slot.node && one.index == slot.index; });
  if (known != outputs_.end()) return static_cast<std::size_t>(known - outputs_.begin());
  outputs_.push_back(slot);
  names_.push_back(name);
  return outputs_.size() - 1;
}

void DifferentiableFormula::Comparison::normalise(const Rows& typical_outputs) {
  if (output_terms.empty()) return;
  RunningMoments moments;
  for (const std::vector<double>& outputs : typical_outputs) {
    double sum = 0;
    for (const auto& [output, weight] : output_terms) sum += weight * outputs[output];
    if (std::isfinite(sum)) moments.add(sum);
  }
  constant /= moments.scale();
  for (Slope& term : state_terms) term.second /= moments.scale();
  for (Slope& term : output_terms) term.second /= moments.scale();
}

inline double DifferentiableFormula::Comparison::at(std::span<const double> state,
                                                    std::span<const double> outputs) const {
  // A state on the edge of a premise counts as inside it, since the network is continuous there.
  constexpr double kEdge = 1e-12;
  double sum = constant;
  for (const auto& [position, weight] : state_terms) sum += weight * state[position];
  if (output_terms.empty()) return sum >= -kEdge * (1 + std::abs(constant)) ? kInfinity : -kInfinity;
  for (std::size_t i = 0; i < output_terms.size(); ++i)
    sum += output_terms[i].second * std::clamp(outputs[output_terms[i].first], limits[i].low, limits[i].high);
  return std::isnan(sum) ? -kInfinity : sum;
}

DifferentiableFormula::Depth DifferentiableFormula::at(std::span<const double> state,
                                                       std::span<const double> outputs) const {
  // Unlike a Depth, this fits in two registers, which saves a tenth of a small repair's time.
  struct Deciding {
    double value;
    const Comparison* comparison = nullptr;
    bool operator<(const Deciding& other) const { return value < other.value; }
  };
  const auto [value, comparison] = root_.value(Deciding{-kInfinity}, Deciding{kInfinity}, [&](const Comparison& one) {
    return Deciding{one.at(state, outputs), &one};
  });
  return comparison == nullptr ? Depth{value} : Depth{value, comparison->output_terms};
}

}  // namespace lpcheck
