#include "frontends/jobs/verify/recorded.hpp"

#include <algorithm>

#include "lib/trace/predicates.hpp"
#include "solver/network/recorded_states.hpp"
#include "solver/network/refutation/violation_depth.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostRecordedExamples = 1000;

/// `example` makes one from a row.
template <typename Example>
void tally(const Bits& meeting, const Bits& breaking, const Bits& in_domain, RecordedSteps& steps,
           const Example& example) {
  steps.meeting += meeting.count();
  steps.breaking += breaking.count();
  steps.breaking_outside += breaking.count_both(~in_domain);
  breaking.for_each([&](std::size_t row) {
    if (steps.examples.size() < kMostRecordedExamples) steps.examples.push_back(example(row));
  });
}

/// One requirement's formulas, by their positions among the predicates.
struct CheckedClaim {
  std::size_t requirement;
  std::size_t premise;
  std::size_t violation;
  std::size_t domain;
  std::vector<std::string> outputs;
};

}  // namespace

TraceCheck check_on_trace(const BoundRequirements& bound, const Trace& trace) {
  std::vector<std::string> states = bound.states;
  std::erase_if(states, [&](const std::string& name) { return !trace.has(name); });
  std::vector<std::string> columns = states;
  TraceCheck found{trace.name()};
  for (const BoundRequirement& requirement : bound.requirements) {
    std::optional<RecordedSteps>& steps = found.requirements.emplace_back();
    if (!trace.has_all(variables(requirement.claim.sought()))) continue;
    steps.emplace();
    add_variables(requirement.claim.sought(), columns);
  }

  Predicates predicates(columns);
  std::vector<CheckedClaim> claims;
  for (std::size_t r = 0; r < bound.requirements.size(); ++r) {
    if (!found.requirements[r]) continue;
    const BoundRequirement& requirement = bound.requirements[r];
    const Formula domain = conjunction({bound.domain, requirement.box.to_formula(bound.states)});
    claims.push_back({r, predicates.add(requirement.claim.premise), predicates.add(requirement.claim.sought()),
                      predicates.add(trace.has_all(variables(domain)) ? domain : constant(true)),
                      outputs_named(states, requirement.claim.sought())});
  }

  const auto add = [&](const Batch& batch, const std::vector<Bits>& truth, const CheckedClaim& claim) {
    const auto example = [&](std::size_t row) {
      Counterexample step{.recorded_at = batch.where(row)};
      for (std::size_t s = 0; s < states.size(); ++s)
        step.state[states[s]] = Rational::of_decimal(batch.columns[s][row]);
      for (const std::string& name : claim.outputs)
        step.outputs.emplace_back(name, batch.columns[std::ranges::find(columns, name) - columns.begin()][row]);
      return step;
    };
    tally(truth[claim.premise], truth[claim.violation], truth[claim.domain], *found.requirements[claim.requirement],
          example);
  };
  found.scan = trace.scan({columns}, [&](const Batch& batch) {
    return [&, truth = predicates.evaluate(batch.columns, batch.rows)] {
      for (const CheckedClaim& claim : claims) add(batch, truth, claim);
    };
  });
  return found;
}

RecordedSteps check_at_recorded_states(const NetworkProblem& problem, const Question& claim, const Trace& trace) {
  RecordedSteps found{.is_by_network = true};
  const std::vector<Formula> formulas{claim.premise, claim.sought()};
  visit_recorded_states(problem, trace, formulas, [&](const RecordedStates& steps) {
    tally(steps.satisfying[0], steps.satisfying[1], steps.in_domain, found, [&](std::size_t row) {
      return Counterexample{steps.state(row), {}, steps.batch.where(row)};
    });
  });

  std::vector<std::vector<double>> states;
  for (const Counterexample& step : found.examples) states.push_back(coordinates_of(problem.box, step.state));
  ViolationDepth evaluator(problem.network, problem.box, claim.sought());
  const std::vector<SampledState> values = evaluator.at(std::move(states));
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t o = 0; o < evaluator.outputs().size(); ++o)
      found.examples[i].outputs.emplace_back(evaluator.outputs()[o], values[i].outputs[o]);
  }
  return found;
}

}  // namespace lpcheck
