#include "lib/search/choices.hpp"

#include "lib/bounds/bounder.hpp"

namespace lpcheck {

std::optional<std::vector<std::vector<Lead>>> ways_to_choose(const Network& network, const IntervalBox& box,
                                                             const Atom& atom) {
  constexpr std::size_t kMostScores = 32;
  if (atom.left.terms.size() != 1) return std::nullopt;
  const Graph& graph = network.graph;
  const GraphNode& node = graph.nodes()[graph.slot_of(network.names.at(atom.left.terms.front().variable)).node];
  if (node.op != Operator::kArgMax || graph.width(node.operands[0]) > kMostScores) return std::nullopt;
  const std::span<const ValueId> scores = graph.values_of(node.operands[0]);
  Bounder bounder(graph, scores);
  bounder.bound_roughly(box);
  if (!std::ranges::all_of(scores, [&](ValueId score) { return bounder.range(score).is_bounded(); }))
    return std::nullopt;

  const Rational level = atom.right.constant - atom.left.constant;
  return ways_to_win(scores, [&](std::size_t position) {
    return holds(atom.relation, (Rational::of_count(position) - level).sign());
  });
}

Formula over_scores(Network& network, const IntervalBox& box, const Formula& formula) {
  const auto named = [&](ValueId score) {
    // No name that a user writes starts with a control character.
    return Linear::of(network.names.emplace("\tscore " + std::to_string(score), score).first->first);
  };
  return map_atoms(formula, [&](const Atom& atom) {
    const auto ways = ways_to_choose(network, box, atom.normalised());
    if (!ways) return comparison(atom);
    std::vector<Formula> alternatives;
    for (const std::vector<Lead>& way : *ways) {
      std::vector<Formula> leads;
      for (const auto [winner, loser, is_strict] : way)
        leads.push_back(
            comparison({named(winner), is_strict ? Relation::kGreater : Relation::kGreaterEqual, named(loser)}));
      alternatives.push_back(conjunction(std::move(leads)));
    }
    return disjunction(std::move(alternatives));
  });
}

}  // namespace lpcheck
