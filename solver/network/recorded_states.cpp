#include "solver/network/recorded_states.hpp"

#include <algorithm>
#include <cmath>

#include "lib/network/tape.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

/// A column for each of the network's names, in their order.
std::vector<std::vector<double>> named_values(const Network& network, const Batch& batch) {
  constexpr std::size_t kMostAtOnce = 32;
  const std::size_t at_once = std::min(batch.rows, kMostAtOnce);
  std::vector<Slot> slots;
  std::vector<NodeId> nodes;
  for (const auto& [name, value] : network.names)
    nodes.push_back(slots.emplace_back(network.graph.slot_of(value)).node);
  Tape<double> tape(network.graph, nodes, at_once);

  std::vector<std::vector<double>> columns(slots.size());
  for (std::size_t first = 0; first < batch.rows; first += at_once) {
    const std::size_t count = std::min(at_once, batch.rows - first);
    for (std::size_t s = 0; s < network.graph.inputs(); ++s)
      std::copy_n(&batch.columns[s][first], count, &tape.values(Graph::kInputNode)[s * at_once]);
    tape.forward();
    for (std::size_t c = 0; c < slots.size(); ++c)
      std::copy_n(&tape.values(slots[c].node)[slots[c].index * at_once], count, std::back_inserter(columns[c]));
  }
  return columns;
}

}  // namespace

Point RecordedStates::state(std::size_t row) const {
  Point point;
  for (std::size_t s = 0; s < states.size(); ++s) point[states[s]] = Rational::of_decimal(batch.columns[s][row]);
  return point;
}

void visit_recorded_states(const NetworkProblem& problem, const Trace& trace, std::span<const Formula> formulas,
                           const std::function<void(const RecordedStates& steps)>& visit) {
  const std::vector<std::string>& states = problem.box.names();
  std::vector<std::string> names;
  for (const auto& [name, value] : problem.network.names) names.push_back(name);
  Predicates predicates(names);
  const std::size_t domain = predicates.add(conjunction({problem.box.exact().to_formula(states), problem.assumed}));
  std::vector<std::size_t> positions;
  for (const Formula& formula : formulas) positions.push_back(predicates.add(formula));

  trace.scan({states}, [&](const Batch& batch) {
    std::vector<std::vector<double>> columns = named_values(problem.network, batch);

    // Predicates take only finite values, and an undefined one is evidence of nothing.
    Bits undefined(batch.rows);
    for (std::vector<double>& column : columns) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (std::isfinite(column[row])) continue;
        undefined.set(row);
        column[row] = 0;
      }
    }
    const std::vector<Bits> truth = predicates.evaluate(columns, batch.rows);
    RecordedStates steps{batch, states, truth[domain]};
    for (const std::size_t position : positions) steps.satisfying.push_back(truth[position] & ~undefined);
    return [&visit, steps = std::move(steps)] { visit(steps); };
  });
}

}  // namespace lpcheck
