#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/network/graph.hpp"
#include "lib/policy/wiring.hpp"

namespace lpcheck {

/// Both forms have the same weights and results. The fused one trains faster, and cannot be stored.
enum class SynapseForm : bool { kSpelledOut, kFused };

/// Adds layers and recurrent cells to a graph, with freshly drawn weights.
class CellBuilder {
 public:
  /// A linear map that can be applied more than once.
  struct Dense {
    std::size_t weights;
    std::size_t outputs;
    Signal operator()(Signal input) const { return {input.graph, input.graph->linear(input.node, weights, outputs)}; }
  };

  struct Circuit {
    /// All neurons after each step of the solver.
    std::vector<Signal> potentials;
    Signal output;
  };

  CellBuilder(Graph& graph, Random& random) : graph_(graph), random_(random) {}

  /// Weights and biases uniform within their bounds.
  Dense dense(const std::string& name, std::size_t inputs, std::size_t outputs, double weight_bound, double bias_bound);
  /// Glorot's initialisation times `gain`, with no bias to start with.
  Signal layer(const std::string& name, Signal input, std::size_t outputs, double gain = 1);

  /// Each gives the next hidden state. The LSTM's is h followed by c.
  Signal gru(Signal input, Signal hidden);
  Signal lstm(Signal input, Signal hidden_and_cell);
  Signal ode_rnn(Signal input, Signal hidden);
  Signal cfc(Signal input, Signal hidden, std::size_t backbone, bool gated);
  /// Liquid time-constant neurons on sparse wiring. Only the synapses that exist have weights.
  Circuit ncp(Signal input, Signal potentials, const Wiring& wiring, SynapseForm form = SynapseForm::kSpelledOut);

 private:
  struct SynapseWeights;
  std::vector<double> uniform(std::size_t count, double low, double high);
  Signal variable(const std::string& name, const std::vector<double>& values) {
    return {&graph_, graph_.variable(name, values)};
  }
  SynapseWeights synapse_weights(const std::string& prefix, const Synapses& synapses);

  Graph& graph_;
  Random& random_;
};

/// By its place in ONNX's list: 0 for the gates, 1 for the candidate, and 2 for what an LSTM shows of its cell.
using CellActivation = std::function<Signal(std::size_t which, Signal sums)>;
Signal usual_activation(std::size_t which, Signal sums);

/// The arithmetic of the two classic cells, from their gates before activation. Imported ones use it too.
Signal gru_update(Signal hidden, Signal update_gate, Signal candidate,
                  const CellActivation& activated = usual_activation);
/// Gives h and then c.
std::pair<Signal, Signal> lstm_update(Signal cell, Signal input_gate, Signal forget_gate, Signal candidate,
                                      Signal output_gate, const CellActivation& activated = usual_activation);

}  // namespace lpcheck
