#include "lib/search/replay.hpp"

#include "lib/network/tape.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

void check_against_evaluator(const Graph& graph, const Bounder& bounder, std::span<const ValueId> values) {
  std::vector<NodeId> nodes;
  for (const ValueId value : values) nodes.push_back(graph.slot_of(value).node);
  Tape<double> tape(graph, nodes, 1);
  std::ranges::transform(bounder.box(), tape.values(Graph::kInputNode).begin(), &Enclosure::middle);
  tape.forward();
  for (const ValueId value : values) {
    const Enclosure range = bounder.range(value);
    if (!range.is_bounded()) continue;
    // The evaluator rounds too, by about as much as the bounds allow for.
    const Enclosure allowed = range.widened(1000 * range.width() + 1e-9 * (1 + range.magnitude()));
    const Slot slot = graph.slot_of(value);
    const double computed = tape.values(slot.node)[slot.index];
    if (!(allowed.low <= computed && computed <= allowed.high))
      throw SelfCheckError("the evaluator and the bounds disagree on the network's value at a witness");
  }
}

void check_against_formula(const Network& network, const Bounder& bounder, const Formula& formula) {
  Point point;
  for (const std::string& name : variables(formula)) {
    // The formula's truth cannot have depended on a value without bounds.
    const Enclosure range = bounder.range(network.names.at(name));
    point[name] = Rational::of_binary(range.is_bounded() ? std::clamp(range.middle(), range.low, range.high) : 0);
  }
  if (!holds(formula, point)) throw SelfCheckError("the network's values at a witness do not satisfy its formula");
}

}  // namespace lpcheck
