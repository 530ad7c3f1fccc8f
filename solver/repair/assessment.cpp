#include "solver/repair/assessment.hpp"

#include <algorithm>

#include "lib/learning/step_source.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/check/measure.hpp"

namespace lpcheck {
namespace {

/// As `extract` and `metrics` would, had the steps been recorded.
RuleAssessment assess_rules(const Assessor& assessor, const Policy& policy, const Steps& steps,
                            const Steps& fitted_on) {
  const std::vector<Slot> slots = response_slots(policy);
  const auto recorded = [&](const Steps& some) {
    const Rows responses = evaluate_slots(policy.graph, slots, some.observations, Numbers::kOwn);
    return FilteredTrace{Trace({as_table("the episodes", assessor.state_names, some, responses)})};
  };
  Dataset data = Dataset::load(recorded(fitted_on).trace, assessor.state_names, numbered_names("z", slots.size()));
  const ProgramFile file{"the refitted rules", extract_program(std::move(data), assessor.extraction).program};
  Analysis analysis(file, {});
  const Measurement measured =
      measure(analysis, recorded(steps), {.depth = MeasureOptions::Depth::kFit, .commonest = 0});

  RuleAssessment rules{file.program, measured.rates.conflict_rate, measured.rates.containment.value, 0,
                       measured.informative_count()};
  for (const NeuronMeasures& neuron : measured.fit.value_or(Fit()).neurons)
    rules.r2 += neuron.r2.value_or(0) / static_cast<double>(slots.size());
  return rules;
}

}  // namespace

PolicyAssessment Assessor::operator()(const Policy& policy, const Steps& steps, const Steps* fitted_on) const {
  const ActionGaps gaps = actions.gaps(evaluate_slots(original.graph, actions.outputs, steps.observations),
                                       evaluate_slots(policy.graph, actions.outputs, steps.observations));
  PolicyAssessment found = PolicyAssessment::of(steps, gaps);
  if (fitted_on != nullptr) found.rules = assess_rules(*this, policy, steps, *fitted_on);
  return found;
}

}  // namespace lpcheck
