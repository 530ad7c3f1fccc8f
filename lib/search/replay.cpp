#include "lib/search/replay.hpp"

#include "lib/network/tape.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

std::optional<Rational> exact_value(const Element& element, const std::map<ValueId, Rational>& known) {
  const auto operand = [&](std::size_t i) { return known.at(element.operands[i]); };
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (!is_finite(element.constant) || !std::ranges::all_of(element.weights, is_finite) || !is_finite(element.divisor))
    return std::nullopt;
  Rational sum = Rational::of_binary(element.constant);
  switch (element.kind) {
    case Element::Kind::kConstant: return sum;
    case Element::Kind::kAffine:
      if (element.divisor != 1) return operand(0) / Rational::of_binary(element.divisor);
      for (std::size_t i = 0; i < element.weights.size(); ++i)
        sum = sum + operand(i) * Rational::of_binary(element.weights[i]);
      return sum;
    case Element::Kind::kMin: return std::min(operand(0), operand(1));
    case Element::Kind::kMax: return std::max(operand(0), operand(1));
    case Element::Kind::kActivation: break;
    default: return std::nullopt;
  }
  std::optional<Rational> value;
  for (const auto [start, line] : element.activation->pieces_over(Enclosure::whole())) {
    if (!value || operand(0) > Rational::of_binary(start))
      value = operand(0) * Rational::of_binary(line.slope) + Rational::of_binary(line.offset);
  }
  return value;
}

}  // namespace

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

bool holds_exactly(const Network& network, const Formula& formula, Point state) {
  std::map<ValueId, Rational> known;
  for (const auto& [name, value] : state) known[network.names.at(name)] = value;
  const std::vector<std::string> names = variables(formula);
  std::vector<ValueId> wanted;
  for (const std::string& name : names) wanted.push_back(network.names.at(name));
  const Elements elements(network.graph, wanted, Arithmetic::kReal);
  for (const Element& element : elements.in_order()) {
    const std::optional<Rational> value = exact_value(element, known);
    if (!value) return false;
    known[element.id] = *value;
  }
  for (const std::string& name : names) state[name] = known.at(network.names.at(name));
  return holds(formula, state);
}

}  // namespace lpcheck
