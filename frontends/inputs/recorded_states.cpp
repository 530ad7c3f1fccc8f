#include "frontends/inputs/recorded_states.hpp"

#include <algorithm>
#include <cmath>

#include "lib/trace/predicates.hpp"

namespace lpcheck {

Point RecordedStates::state(std::size_t row) const {
  Point point;
  for (std::size_t s = 0; s < states.size(); ++s) point[states[s]] = Rational::of_decimal(batch.columns[s][row]);
  return point;
}

void visit_recorded_states(const NetworkProblem& problem, const Trace& trace, std::span<const Formula> formulas,
                           const std::function<void(const RecordedStates& steps)>& visit) {
  const std::vector<std::string>& states = problem.scope.states;
  std::vector<std::string> names = states;
  for (const auto* named : {&problem.responses, &problem.actions}) {
    for (const NamedOutput& output : *named) names.push_back(output.name);
  }
  Predicates predicates(names);
  const std::size_t domain = predicates.add(conjunction({problem.scope.box.to_formula(states), problem.assumed}));
  std::vector<std::size_t> positions;
  for (const Formula& formula : formulas) positions.push_back(predicates.add(formula));

  trace.scan({states}, [&](const Batch& batch) {
    const StateEvaluator::Outputs outputs = problem.evaluator.evaluate(batch.columns, batch.rows);
    StateEvaluator::Columns columns = batch.columns;
    for (const NamedOutput& response : problem.responses) columns.push_back(outputs.responses[response.position]);
    for (const NamedOutput& action : problem.actions) columns.push_back(outputs.actions[action.position]);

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
