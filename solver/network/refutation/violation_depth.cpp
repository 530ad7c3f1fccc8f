#include "solver/network/refutation/violation_depth.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {
namespace {

std::vector<Slot> slots_named(const Network& network, const std::vector<std::string>& names) {
  std::vector<Slot> slots;
  for (const std::string& name : names) slots.push_back(network.graph.slot_of(network.names.at(name)));
  return slots;
}

Tape<double> tape_for(const Graph& graph, const std::vector<Slot>& slots) {
  std::vector<NodeId> nodes{Graph::kInputNode};
  for (const Slot slot : slots) nodes.push_back(slot.node);
  return {graph, nodes, ViolationDepth::kBatch};
}

}  // namespace

std::vector<std::string> outputs_named(std::span<const std::string> states, const Formula& formula) {
  std::vector<std::string> names = variables(formula);
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(states, name) > 0; });
  return names;
}

ViolationDepth::ViolationDepth(const Network& network, const StateBox& box, const Formula& violation)
    : outputs_(outputs_named(box.names(), violation)),
      slots_(slots_named(network, outputs_)),
      tape_(tape_for(network.graph, slots_)) {
  std::vector<std::string> columns = box.names();
  columns.insert(columns.end(), outputs_.begin(), outputs_.end());
  root_ = compile(box.simplified(violation), columns);
  Random random(0);
  root_.measure_spread(uniform(box.enclosure(), kBatch, random));
}

ViolationDepth::Node ViolationDepth::compile(const Formula& flat, const std::vector<std::string>& columns) {
  Node node{flat.kind};
  for (const Formula& operand : flat.operands) node.operands.push_back(compile(operand, columns));
  const Linear difference = flat.atom.difference();
  for (const Term& term : difference.terms)
    node.terms.emplace_back(std::ranges::find(columns, term.variable) - columns.begin(), term.coefficient.to_double());
  node.constant = difference.constant.to_double();
  node.relation = flat.atom.relation;
  return node;
}

double ViolationDepth::Node::sum(const SampledState& sample) const {
  const std::size_t states = sample.state.size();
  double total = constant;
  for (const auto& [column, factor] : terms)
    total += factor * (column < states ? sample.state[column] : sample.outputs[column - states]);
  return total;
}

double ViolationDepth::Node::depth(const SampledState& sample) const {
  // A sum that meets its limit exactly is a choice or a saturated value, which nearby states share.
  constexpr double kOnTheLimit = 1e-3;
  if (kind == Formula::Kind::kAtom) {
    const double value = sum(sample);
    if (!std::isfinite(value)) return -kInfinity;
    const double distance = value == 0 ? kOnTheLimit : std::abs(value) / spread;
    return holds(relation, static_cast<int>(value > 0) - static_cast<int>(value < 0)) ? distance : -distance;
  }
  const bool needs_all = kind == Formula::Kind::kAnd || kind == Formula::Kind::kTrue;
  double tightest = needs_all ? kLargestValue : -kInfinity;
  for (const Node& operand : operands)
    tightest = needs_all ? std::min(tightest, operand.depth(sample)) : std::max(tightest, operand.depth(sample));
  return tightest;
}

void ViolationDepth::Node::measure_spread(const std::vector<SampledState>& samples) {
  for (Node& operand : operands) operand.measure_spread(samples);
  const auto count = static_cast<double>(samples.size());
  double mean = 0;
  for (const SampledState& sample : samples) mean += sum(sample) / count;
  double variance = 0;
  for (const SampledState& sample : samples) variance += std::pow(sum(sample) - mean, 2) / count;
  if (std::isnormal(variance)) spread = std::sqrt(variance);
}

std::vector<SampledState> ViolationDepth::at(std::vector<std::vector<double>> states) {
  std::vector<SampledState> samples(states.size());
  for (std::size_t first = 0; first < states.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, states.size() - first);
    const std::span<double> inputs = tape_.values(Graph::kInputNode);
    for (std::size_t b = 0; b < count; ++b) {
      for (std::size_t s = 0; s < states[first + b].size(); ++s) inputs[s * kBatch + b] = states[first + b][s];
    }
    tape_.forward();
    for (std::size_t b = 0; b < count; ++b) {
      SampledState& sample = samples[first + b];
      sample.state = std::move(states[first + b]);
      for (const Slot slot : slots_) sample.outputs.push_back(tape_.values(slot.node)[slot.index * kBatch + b]);
      sample.depth = root_.depth(sample);
    }
  }
  return samples;
}

std::vector<SampledState> ViolationDepth::uniform(const IntervalBox& box, std::size_t count, Random& random) {
  std::vector<std::vector<double>> states(count);
  std::ranges::generate(states, [&] { return random_state(box, random); });
  return at(std::move(states));
}

}  // namespace lpcheck
