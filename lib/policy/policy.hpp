#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/network/tape.hpp"

namespace lpcheck {

/// Neurons that can be recorded and silenced.
struct Layer {
  std::string name;
  /// For each neuron, every place where a step computes it. The last is its response.
  std::vector<std::vector<Slot>> neurons;
};

/// A deterministic policy: observations in, an action out.
struct Policy {
  Graph graph;
  NodeId action = 0;
  /// The hidden layers on the way to the action, in order.
  std::vector<Layer> layers;
  /// The index of the layer to interpret.
  std::size_t interpreted = 0;

  /// The environment that it was trained in; empty if that is not known.
  std::string environment;
  /// How it was made, such as its architecture and seed.
  std::map<std::string, std::string> provenance;
  /// For a policy of rules, the states that it takes by name, in place of an observation.
  std::vector<std::string> states;
  /// Whether its actions are clipped to its environment's limits. Those of an imported model are its raw outputs.
  bool is_clipped_by_task = true;
  /// The type of its inputs, and of its whole graph unless the nodes have types of their own. lpcheck runs its own
  /// networks in float64.
  Precision precision = Precision::kFloat64;

  [[nodiscard]] const Layer& layer() const { return layers.at(interpreted); }
  /// For readers to call last. See lib/network/fusion.hpp.
  void fuse_activations();
};

/// A neuron of the interpreted layer, held at a value.
struct Silenced {
  std::size_t neuron = 0;
  double value = 0;
};

/// Evaluates a policy on a batch of independent sequences. The policy must outlive it.
class Actor {
 public:
  Actor(const Policy& policy, std::size_t batch, std::span<const Silenced> silenced = {},
        Numbers numbers = Numbers::kDoubles);

  void observe(std::size_t sequence, std::span<const double> observation);
  /// Takes one step in every sequence.
  void step();
  void start_episode(std::size_t sequence);
  [[nodiscard]] std::vector<double> responses(std::size_t sequence);
  /// The network's own output, before any clipping or choice.
  [[nodiscard]] std::vector<double> output(std::size_t sequence) { return read(policy_.action, sequence); }

  /// For interleaving more sequences than the batch has room for.
  [[nodiscard]] std::vector<double> memory(std::size_t sequence) { return read(Graph::kMemoryNode, sequence); }
  void recall(std::size_t sequence, std::span<const double> memory) { write(Graph::kMemoryNode, sequence, memory); }

 private:
  std::vector<double> read(NodeId node, std::size_t sequence);
  void write(NodeId node, std::size_t sequence, std::span<const double> values);

  const Policy& policy_;
  AnyTape tape_;
};

}  // namespace lpcheck
