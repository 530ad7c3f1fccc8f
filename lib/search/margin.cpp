#include "lib/search/margin.hpp"

namespace lpcheck {

Margin::Margin(const Formula& formula, const Network& network)
    : tree_(AndOrTree<Comparison>::of(flattened(formula), [&](const Atom& atom) {
        const Linear difference = atom.difference();
        Comparison compiled{.constant = difference.constant.to_double(), .relation = atom.relation};
        for (const auto& [name, coefficient] : difference.terms)
          compiled.terms.emplace_back(network.graph.slot_of(network.names.at(name)), coefficient.to_double());
        // An equality that holds, as that of a discrete action can, is as good as anything else.
        if (atom.relation == Relation::kEqual) compiled.on_the_limit = kLargestValue;
        return compiled;
      })) {}

Margin::Value Margin::Comparison::value_for(double total) const {
  if (!std::isfinite(total)) return {-kInfinity};
  const int side = (total > 0 ? 1 : 0) - (total < 0 ? 1 : 0);
  const double verdict = holds(relation, side) ? 1 : -1;
  if (side == 0) return {verdict * on_the_limit, terms, holds(relation, 1) ? 1.0 : -1.0};
  return {verdict * (std::abs(total) / unit + kUnderflow), terms, side * verdict};
}

}  // namespace lpcheck
