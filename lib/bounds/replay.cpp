#include "lib/bounds/replay.hpp"

#include "lib/support/error.hpp"

namespace lpcheck {

void check_against_evaluator(const Circuit& circuit, std::span<const Circuit::Application> applications,
                             const Cell& state) {
  for (const auto& [graph, inputs, wanted, results] : applications) {
    std::vector<ValueId> values = inputs;
    values.insert(values.end(), results.begin(), results.end());
    Bounder bounder(circuit, values);
    bounder.bound_roughly(state);
    std::vector<NodeId> nodes;
    for (const Slot slot : wanted) nodes.push_back(slot.node);
    Tape<double> tape(graph, nodes, 1);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      tape.values(Graph::kInputNode)[i] = bounder.range(inputs[i]).middle();
    tape.forward();
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const Enclosure range = bounder.range(results[i]);
      // The evaluator rounds too, by about as much as the bounds allow for.
      const Enclosure allowed = range.widened(1000 * range.width() + 1e-9 * (1 + range.magnitude()));
      const double value = tape.values(wanted[i].node)[wanted[i].index];
      if (range.is_bounded() && !(allowed.low <= value && value <= allowed.high))
        throw SelfCheckError("the evaluator and the bounds disagree on the network's value at a witness");
    }
  }
}

}  // namespace lpcheck
