#include "solver/network/recorded_states.hpp"

#include <algorithm>
#include <cmath>

#include "lib/model/claim_tally.hpp"
#include "lib/model/runner.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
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

  std::vector<Slot> slots;
  for (const std::string& name : names) slots.push_back(problem.network.graph.slot_of(problem.network.names.at(name)));
  const Runner runner(problem.network.graph, slots, Numbers::kDoubles);
  trace.scan({states}, [&](const Batch& batch) {
    Columns columns = runner.at(batch.columns, batch.rows);
    const Bits defined = defined_steps(columns, batch.rows);
    const std::vector<Bits> truth = predicates.evaluate(columns, batch.rows);
    RecordedStates steps{batch, states, truth[domain]};
    for (const std::size_t position : positions) steps.satisfying.push_back(truth[position] & defined);
    return [&visit, steps = std::move(steps)] { visit(steps); };
  });
}

}  // namespace lpcheck
