#include "lib/repair/differentiable_formula.hpp"

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

DifferentiableFormula::DifferentiableFormula(const Network& network, const Formula& formula, const Rows& typical_states)
    : root_(compile(network, flattened(formula))) {
  normalise(root_, evaluate_slots(network.graph, outputs_, typical_states));
}

DifferentiableFormula::Part DifferentiableFormula::compile(const Network& network, const Formula& flat) {
  using enum Formula::Kind;
  if (flat.kind != kAtom) {
    Part list{flat.kind == kAnd || flat.kind == kTrue ? Part::Kind::kAll : Part::Kind::kAny};
    for (const Formula& operand : flat.operands) list.parts.push_back(compile(network, operand));
    return list;
  }
  const Linear difference = flat.atom.difference();
  for (const Term& term : difference.terms) {
    const std::vector<Slot> scores = score_slots(network.graph, network.names.at(term.variable));
    if (scores.empty()) continue;
    if (difference.terms.size() > 1)
      refuse("{} is a choice, so repair can only compare it with a number", quote(term.variable));
    return compile_choice(network.graph, scores, {difference, flat.atom.relation, {}}, term.variable);
  }
  const auto side = [&](int sign) {
    return compile_sum(network, difference.times(sign), !holds(flat.atom.relation, 0));
  };
  if (flat.atom.relation == Relation::kEqual) return {Part::Kind::kAll, {side(1), side(-1)}};
  if (flat.atom.relation == Relation::kNotEqual) return {Part::Kind::kAny, {side(1), side(-1)}};
  return side(holds(flat.atom.relation, 1) ? 1 : -1);
}

DifferentiableFormula::Part DifferentiableFormula::compile_sum(const Network& network, const Linear& positive,
                                                               bool is_strict) {
  const Graph& graph = network.graph;
  Part sum{Part::Kind::kOfStates, {}, positive.constant.to_double()};
  for (const auto& [name, coefficient] : positive.terms) {
    const ValueId value = network.names.at(name);
    if (network.is_state(name)) {
      sum.state_terms.emplace_back(value, coefficient.to_double());
      continue;
    }
    // A clipped value has no gradient, so the one before the clip is trained.
    Slot slot = graph.slot_of(value);
    if (graph.nodes()[slot.node].op == Operator::kClamp) slot.node = graph.nodes()[slot.node].operands.front();
    sum.kind = Part::Kind::kOfOutputs;
    sum.output_terms.emplace_back(output_at(slot, name), coefficient.to_double());
    sum.limits.push_back(reach_of(graph, value));
  }
  if (positive.terms.size() != 1 || sum.kind == Part::Kind::kOfStates) return sum;

  // A bound that the clip or the tanh already settles needs no margin. For any other, the clip makes no difference.
  const double weight = sum.output_terms.front().second;
  const auto [least, most] =
      std::minmax({sum.constant + weight * sum.limits.front().low, sum.constant + weight * sum.limits.front().high});
  if (is_strict ? most <= 0 : most < 0) return {Part::Kind::kAny};
  if (is_strict ? least > 0 : least >= 0) return {Part::Kind::kAll};
  sum.limits.front() = Enclosure::whole();
  return sum;
}

DifferentiableFormula::Part DifferentiableFormula::compile_choice(const Graph& graph, const std::vector<Slot>& slots,
                                                                  const Atom& atom, const std::string& name) {
  std::vector<ValueId> scores;
  for (const Slot slot : slots) scores.push_back(graph.value_of(slot));
  const auto satisfies = [&](std::size_t choice) { return holds(atom, {{name, Rational::of_count(choice)}}); };
  Part some{Part::Kind::kAny};
  for (const std::vector<Lead>& way : ways_to_win(scores, satisfies)) {
    Part& wins = some.parts.emplace_back();
    for (const Lead& lead : way) {
      wins.parts.push_back({.kind = Part::Kind::kOfOutputs,
                            .output_terms = {{output_at(graph.slot_of(lead.winner), ""), 1},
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

void DifferentiableFormula::normalise(Part& part, const Rows& typical_outputs) {
  for (Part& inner : part.parts) normalise(inner, typical_outputs);
  if (part.kind != Part::Kind::kOfOutputs) return;
  RunningMoments moments;
  for (const std::vector<double>& outputs : typical_outputs) {
    double sum = 0;
    for (const auto& [output, weight] : part.output_terms) sum += weight * outputs[output];
    if (std::isfinite(sum)) moments.add(sum);
  }
  part.constant /= moments.scale();
  for (Slope& term : part.state_terms) term.second /= moments.scale();
  for (Slope& term : part.output_terms) term.second /= moments.scale();
}

DifferentiableFormula::Depth DifferentiableFormula::depth_of(const Part& part, std::span<const double> state,
                                                             std::span<const double> outputs) {
  if (part.kind == Part::Kind::kAll || part.kind == Part::Kind::kAny) {
    const double sign = part.kind == Part::Kind::kAll ? 1 : -1;
    Depth decisive{sign * kInfinity};
    for (const Part& inner : part.parts) {
      const Depth depth = depth_of(inner, state, outputs);
      if (sign * depth.value < sign * decisive.value) decisive = depth;
    }
    return decisive;
  }
  double sum = part.constant;
  for (const auto& [position, weight] : part.state_terms) sum += weight * state[position];
  // A state on the edge of a premise counts as inside it, since the network is continuous there.
  if (part.kind == Part::Kind::kOfStates)
    return {sum >= -1e-12 * (1 + std::abs(part.constant)) ? kInfinity : -kInfinity};
  for (std::size_t i = 0; i < part.output_terms.size(); ++i)
    sum += part.output_terms[i].second *
           std::clamp(outputs[part.output_terms[i].first], part.limits[i].low, part.limits[i].high);
  return {sum, part.output_terms};
}

}  // namespace lpcheck
