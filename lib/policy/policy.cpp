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

Actor::Actor(const Policy& policy, std::size_t batch, std::span<const Silenced> silenced, Numbers numbers)
    : policy_(policy),
      tape_(numbers == Numbers::kOwn && computes_in_floats(policy.graph, wanted_nodes(policy))
                ? AnyTape(Tape<float>(policy.graph, wanted_nodes(policy), batch))
                : Tape<double>(policy.graph, wanted_nodes(policy), batch)) {
  for (const Silenced& held : silenced) {
    for (const Slot slot : policy.layer().neurons.at(held.neuron))
      std::visit([&]<typename Scalar>(Tape<Scalar>& tape) { tape.clamp(slot, static_cast<Scalar>(held.value)); },
                 tape_);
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
  std::visit(
      [](auto& tape) {
        tape.forward();
        tape.advance();
      },
      tape_);
}

void Actor::start_episode(std::size_t sequence) {
  std::visit([&](auto& tape) { tape.forget(sequence); }, tape_);
}

std::vector<double> Actor::responses(std::size_t sequence) {
  std::vector<double> values;
  std::visit(
      [&](auto& tape) {
        for (const std::vector<Slot>& slots : policy_.layer().neurons)
          values.push_back(tape.values(slots.back().node)[slots.back().index * tape.batch() + sequence]);
      },
      tape_);
  return values;
}

std::vector<double> Actor::read(NodeId node, std::size_t sequence) {
  std::vector<double> values(policy_.graph.width(node));
  std::visit(
      [&](auto& tape) {
        const auto all = tape.values(node);
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = all[i * tape.batch() + sequence];
      },
      tape_);
  return values;
}

void Actor::write(NodeId node, std::size_t sequence, std::span<const double> values) {
  std::visit(
      [&]<typename Scalar>(Tape<Scalar>& tape) {
        const std::span<Scalar> all = tape.values(node);
        for (std::size_t i = 0; i < values.size(); ++i)
          all[i * tape.batch() + sequence] = static_cast<Scalar>(values[i]);
      },
      tape_);
}

}  // namespace lpcheck
