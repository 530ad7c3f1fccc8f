#include "lib/policy/policy.hpp"

#include "lib/network/fusion.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::vector<NodeId> wanted_nodes(const Policy& policy) {
  std::vector<NodeId> nodes{policy.action};
  for (const std::vector<Slot>& slots : policy.layer().neurons) nodes.push_back(slots.back().node);
  return nodes;
}

}  // namespace

void Policy::fuse_activations() {
  std::set<NodeId> observed;
  for (const Layer& one : layers) {
    for (const std::vector<Slot>& places : one.neurons) {
      for (const Slot place : places) observed.insert(place.node);
    }
  }
  lpcheck::fuse_activations(graph, observed);
}

Actor::Actor(const Policy& policy, std::size_t batch, std::span<const Silenced> silenced)
    : policy_(policy), tape_(policy.graph, wanted_nodes(policy), batch) {
  for (const auto& [neuron, value] : silenced) {
    for (const Slot slot : policy.layer().neurons.at(neuron)) tape_.clamp(slot, value);
  }
}

void Actor::observe(std::size_t sequence, std::span<const double> observation) {
  if (observation.size() != policy_.graph.inputs()) {
    refuse("the policy takes {}, but the observation has {}", counted(policy_.graph.inputs(), "input"),
           observation.size());
  }
  write(Graph::kInputNode, sequence, observation);
}

void Actor::step() {
  tape_.forward();
  tape_.advance();
}

std::vector<double> Actor::responses(std::size_t sequence) {
  std::vector<double> values;
  for (const std::vector<Slot>& slots : policy_.layer().neurons) {
    values.push_back(tape_.values(slots.back().node)[slots.back().index * tape_.batch() + sequence]);
  }
  return values;
}

std::vector<double> Actor::read(NodeId node, std::size_t sequence) {
  std::vector<double> values(policy_.graph.width(node));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = tape_.values(node)[i * tape_.batch() + sequence];
  return values;
}

void Actor::write(NodeId node, std::size_t sequence, std::span<const double> values) {
  for (std::size_t i = 0; i < values.size(); ++i) tape_.values(node)[i * tape_.batch() + sequence] = values[i];
}

}  // namespace lpcheck
