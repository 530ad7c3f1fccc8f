#include "lib/policy/cells.hpp"

#include <cmath>

namespace lpcheck {
namespace {

constexpr int kSolverSteps = 6;

double inverse_root(std::size_t count) { return 1 / std::sqrt(static_cast<double>(count)); }
double glorot(std::size_t inputs, std::size_t outputs) { return std::sqrt(6 / static_cast<double>(inputs + outputs)); }

}  // namespace

Signal usual_activation(std::size_t which, Signal sums) {
  return sums(which == 0 ? Operator::kSigmoid : Operator::kTanh);
}

Signal gru_update(Signal hidden, Signal update_gate, Signal candidate, const CellActivation& activated) {
  const Signal kept = activated(0, update_gate);
  const Signal fresh = activated(1, candidate);
  return fresh + kept * (hidden - fresh);
}

std::pair<Signal, Signal> lstm_update(Signal cell, Signal input_gate, Signal forget_gate, Signal candidate,
                                      Signal output_gate, const CellActivation& activated) {
  const Signal kept = activated(0, forget_gate) * cell;
  const Signal admitted = activated(0, input_gate);
  const Signal next = kept + admitted * activated(1, candidate);
  const Signal shown = activated(0, output_gate);
  return {shown * activated(2, next), next};
}

std::vector<double> CellBuilder::uniform(std::size_t count, double low, double high) {
  std::vector<double> values(count);
  for (double& value : values) value = random_.uniform(low, high);
  return values;
}

CellBuilder::Dense CellBuilder::dense(const std::string& name, std::size_t inputs, std::size_t outputs,
                                      double weight_bound, double bias_bound) {
  const std::size_t offset =
      graph_.add_weights(name + ".weight", uniform(inputs * outputs, -weight_bound, weight_bound), true);
  graph_.add_weights(name + ".bias", uniform(outputs, -bias_bound, bias_bound), true);
  return {offset, outputs};
}

Signal CellBuilder::layer(const std::string& name, Signal input, std::size_t outputs, double gain) {
  return dense(name, input.width(), outputs, gain * glorot(input.width(), outputs), 0)(input);
}

Signal CellBuilder::gru(Signal input, Signal hidden) {
  const std::size_t size = hidden.width();
  const double bound = inverse_root(size);
  const Signal a = dense("ih", input.width(), 3 * size, bound, bound)(input);
  const Signal b = dense("hh", size, 3 * size, bound, bound)(hidden);
  const Signal sum = a + b;
  const Signal reset = sum.slice(0, size)(Operator::kSigmoid);
  const Signal recalled = reset * b.slice(2 * size, size);
  const Signal candidate = a.slice(2 * size, size) + recalled;
  return gru_update(hidden, sum.slice(size, size), candidate);
}

Signal CellBuilder::lstm(Signal input, Signal hidden_and_cell) {
  const std::size_t size = hidden_and_cell.width() / 2;
  const double bound = inverse_root(size);
  const Signal hidden = hidden_and_cell.slice(0, size);
  const Signal from_input = dense("ih", input.width(), 4 * size, bound, bound)(input);
  const Signal sum = from_input + dense("hh", size, 4 * size, bound, bound)(hidden);
  const std::vector gates{sum.slice(0, size), sum.slice(size, size), sum.slice(2 * size, size),
                          sum.slice(3 * size, size)};
  const auto [next_hidden, next_cell] =
      lstm_update(hidden_and_cell.slice(size, size), gates[0], gates[1], gates[2], gates[3]);
  return next_hidden.then(next_cell);
}

Signal CellBuilder::ode_rnn(Signal input, Signal hidden) {
  const std::size_t size = hidden.width();
  const Dense first = dense("ode.0", size, size, inverse_root(size), inverse_root(size));
  const Dense second = dense("ode.1", size, size, inverse_root(size), inverse_root(size));
  const auto slope = [&](Signal state) { return second(first(state)(Operator::kTanh)); };
  const Signal k1 = slope(hidden);
  const Signal k2 = slope(hidden + k1 * 0.5);
  const Signal k3 = slope(hidden + k2 * 0.5);
  const Signal k4 = slope(hidden + k3);
  return gru(input, hidden + ((k2 + k3) * 2.0 + k1 + k4) / 6.0);
}

Signal CellBuilder::cfc(Signal input, Signal hidden, std::size_t backbone, bool gated) {
  const auto map = [&](const std::string& name, Signal from, std::size_t outputs) {
    return dense(name, from.width(), outputs, glorot(from.width(), outputs), inverse_root(from.width()))(from);
  };
  const Signal mixed = map("backbone.0", input.then(hidden), backbone);
  // SiLU is spelled out so that the policy is stored in format 1. Loading fuses it.
  const Signal shared = mixed * mixed(Operator::kSigmoid);
  const Signal first = map("ff1", shared, hidden.width())(Operator::kTanh);
  const Signal second = map("ff2", shared, hidden.width())(Operator::kTanh);
  const Signal rate = map("time_a", shared, hidden.width());
  const Signal blend = (rate + map("time_b", shared, hidden.width()))(Operator::kSigmoid);
  return first + blend * (gated ? second - first : second);
}

struct CellBuilder::SynapseWeights {
  Signal strength;
  Signal steepness;
  Signal midpoint;
  Signal reversal;
  const Synapses* synapses;

  /// Adds the synapses' currents and conductances to those of their targets.
  void add_to(Signal presynaptic, Signal& current, Signal& conductance, SynapseForm form) const {
    if (form == SynapseForm::kFused) {
      const std::size_t size = current.width();
      GraphNode node{Operator::kSynapses,
                     2 * size,
                     {presynaptic.node, strength.node, steepness.node, midpoint.node, reversal.node},
                     synapses->sources};
      node.indices.insert(node.indices.end(), synapses->targets.begin(), synapses->targets.end());
      const Signal sums{current.graph, current.graph->add(std::move(node))};
      current = current + sums.slice(0, size);
      conductance = conductance + sums.slice(size, size);
      return;
    }
    const Signal open = strength * (steepness * (presynaptic.gather(synapses->sources) - midpoint))(Operator::kSigmoid);
    current = current + (open * reversal).scatter(synapses->targets, current.width());
    conductance = conductance + open.scatter(synapses->targets, current.width());
  }
};

CellBuilder::SynapseWeights CellBuilder::synapse_weights(const std::string& prefix, const Synapses& synapses) {
  const std::size_t count = synapses.signs.size();
  return {variable(prefix + "w", uniform(count, 0.001, 1))(Operator::kSoftplus),
          variable(prefix + "sigma", uniform(count, 3, 8)), variable(prefix + "mu", uniform(count, 0.3, 0.8)),
          variable(prefix + "erev", synapses.signs), &synapses};
}

CellBuilder::Circuit CellBuilder::ncp(Signal input, Signal potentials, const Wiring& wiring, SynapseForm form) {
  const std::size_t size = potentials.width();
  const auto affine = [&](const std::string& prefix, Signal from) {
    const Signal scaled = from * variable(prefix + "_w", std::vector(from.width(), 1.0));
    return scaled + variable(prefix + "_b", std::vector(from.width(), 0.0));
  };
  const Signal leak = variable("gleak", uniform(size, 0.001, 1))(Operator::kSoftplus);
  Signal fixed_current = leak * variable("vleak", uniform(size, -0.2, 0.2));
  const Signal capacitance = variable("cm", uniform(size, 0.4, 0.6))(Operator::kSoftplus) * double{kSolverSteps};
  Signal fixed_conductance = capacitance + leak + 1e-8;
  const Signal sensed = affine("input", input);
  synapse_weights("sensory_", wiring.sensory).add_to(sensed, fixed_current, fixed_conductance, form);

  const SynapseWeights internal = synapse_weights("", wiring.internal);
  std::vector<Signal> history;
  for (int step = 0; step < kSolverSteps; ++step) {
    Signal current = fixed_current + capacitance * potentials;
    Signal conductance = fixed_conductance;
    internal.add_to(potentials, current, conductance, form);
    history.push_back(potentials = current / conductance);
  }
  return {history, affine("output", potentials.slice(0, wiring.motors))};
}

}  // namespace lpcheck
