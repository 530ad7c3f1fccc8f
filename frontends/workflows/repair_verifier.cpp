#include "frontends/workflows/repair_verifier.hpp"

#include "frontends/binding/bound_requirements.hpp"
#include "grammar/observation.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/repair/assessment.hpp"

namespace lpcheck {

RepairVerifier::RepairVerifier(ProgramFile specification, NetworkRequest original, const StepSource& source)
    : specification_(std::move(specification)), original_(std::move(original)) {
  const std::vector<Requirement> requirements = read_requirements(specification_.program, specification_.name);
  if (requirements.empty()) refuse("{}: the file has no requirement", specification_.name);
  for (const Requirement& requirement : requirements) {
    if (!requirement.timing) continue;
    refuse(
        "{}:{}: {} is about trajectories, and repair mends requirements about one step; move it to another file, and "
        "verify that afterwards",
        specification_.name, requirement.line(), quote(requirement.name));
  }
  const Policy& policy = original_.policy.policy;
  const Task* simulator = source.simulator();
  if (simulator != nullptr && !simulator->is_bundled && simulator->discrete && policy.graph.width(policy.action) > 1) {
    refuse("{} gives scores, so a0 in {} would be the first score and not the choice; give --action 'argmax({})'",
           original_.policy.name, specification_.name, printable(original_.policy.binding.action));
  }
  // The source has bound the states already, with the log as its evidence.
  const bool observes = read_observe(specification_.program, specification_.name).has_value();
  const bool declares = specification_.program.states.size() == policy.graph.inputs();
  if (!original_.mapping.observation && !observes &&
      (simulator == nullptr || (!declares && known_task(policy) == nullptr)))
    original_.mapping.states = simulator == nullptr || !original_.mapping.states ? literal_list(source.state_names())
                                                                                 : original_.mapping.states;

  std::optional<Trace> trace;
  if (simulator == nullptr) {
    Steps all;
    using enum StepSource::Use;
    for (const StepSource::Use use : {kTraining, kChoosing, kReporting}) all.append(source.steps(policy, use));
    recorded_ = {.tables = {as_table(source.name(), source.state_names(), all)}};
    trace = open_trace(recorded_, Program(), Passes::kSeveral).trace;
  }
  original_.action_columns.reset();
  // What the log has settled need not be settled again for each round's weights.
  if (simulator == nullptr) original_.policy.binding.assumptions = source.binding().assumptions;
  bound_ = bind_requirements(specification_, requirements, original_, trace ? &*trace : nullptr);
}

VerifyResult RepairVerifier::verify(const PolicyFile& policy, double timeout, VerifySettings::Detail detail) const {
  NetworkRequest network = original_;
  network.policy = policy;
  network.policy.binding.assumptions = original_.policy.binding.assumptions;
  network.policy.binding.arithmetic = original_.policy.binding.arithmetic;
  return lpcheck::verify(specification_, {{.timeout = timeout, .detail = detail}, std::move(network), recorded_});
}

}  // namespace lpcheck
