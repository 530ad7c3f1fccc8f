#include "frontends/workflows/repair_verifier.hpp"

#include <algorithm>

#include "frontends/binding/bound_requirements.hpp"
#include "frontends/binding/logs/log_evidence.hpp"
#include "grammar/definitions.hpp"
#include "grammar/observation.hpp"
#include "lib/model/logged_states.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void require_choice(const PolicyFile& file, const Task& task, const ProgramFile& specification) {
  if (task.is_bundled || !task.discrete || file.policy.graph.width(file.policy.action) == 1) return;
  refuse("{} gives scores, so a0 in {} would be the first score and not the choice; give --action 'argmax({})'",
         file.name, specification.name, printable(file.binding.action));
}

}  // namespace

RepairVerifier::RepairVerifier(ProgramFile specification, NetworkRequest original, TraceSource log,
                               const StepSource* source)
    : specification_(std::move(specification)), original_(std::move(original)), recorded_(std::move(log)) {
  const std::vector<Requirement> requirements = read_requirements(specification_.program, specification_.name);
  if (requirements.empty()) refuse("{}: the file has no requirement", specification_.name);
  for (const Requirement& requirement : requirements) {
    if (!requirement.timing) continue;
    refuse(
        "{}:{}: {} is about trajectories, and repair mends requirements about one step; move it to another file, and "
        "verify that afterwards",
        specification_.name, requirement.line(), quote(requirement.name));
  }
  const auto is_near = [](const Requirement& requirement) { return requirement.near.has_value(); };
  const bool has_near = std::ranges::any_of(requirements, is_near);
  if (source != nullptr && source->simulator() != nullptr)
    require_choice(original_.policy, *source->simulator(), specification_);
  if (recorded_.given()) {
    bind_to_log();
  } else if (source != nullptr) {
    bind_to_simulator(*source, has_near || has_noisy_twin(specification_.program, specification_.name));
  }

  std::optional<Trace> trace;
  if (recorded_.given()) trace = open_log(original_.policy, recorded_, specification_.program);
  original_.action_columns = trace ? std::optional<std::string>("none") : std::nullopt;
  bound_ = bind_requirements(specification_, requirements, original_, trace ? &*trace : nullptr);
  if (has_near && trace) recorded_states_ = states_in({&*trace, 1}, bound_.states).states;
}

/// What the log settles need not be settled again for each new policy, which does not reproduce it.
void RepairVerifier::bind_to_log() {
  const Trace log = open_log(original_.policy, recorded_, specification_.program);
  const BoundInputs inputs = bind_policy(original_, {&specification_, &log});
  require_recorded_responses(inputs);
  if (!original_.mapping.observation && !read_observe(specification_.program, specification_.name))
    original_.mapping.states = literal_list(inputs.states);
  original_.policy.binding.assumptions = inputs.binding.assumptions;
}

void RepairVerifier::bind_to_simulator(const StepSource& source, bool needs_log) {
  const Policy& policy = original_.policy.policy;
  const Program& program = specification_.program;
  const bool is_plain = !original_.mapping.observation && !read_observe(program, specification_.name);
  const bool declares = program.states.size() == policy.graph.inputs();
  if (is_plain && !declares && known_task(policy) == nullptr && !original_.mapping.states)
    original_.mapping.states = literal_list(source.state_names());
  if (!needs_log) return;

  Steps steps = source.steps(policy, StepSource::Use::kTraining);
  // States that feed the network just as they are may have names of their own.
  const bool renames = is_plain && declares && !source.simulator()->is_bundled;
  if (renames) steps.states = steps.observations;
  recorded_ = {.tables = {as_table(source.name(), renames ? program.variables() : source.state_names(), steps)}};
  notes_.push_back(fmt::format("The recorded states are {} of the original policy in {}; --trace gives others.",
                               counted(steps.size(), "step"), source.name()));
}

VerifyResult RepairVerifier::verify(const PolicyFile& policy, double timeout, VerifySettings::Detail detail) const {
  NetworkRequest network = original_;
  network.policy = policy;
  network.policy.binding.assumptions = original_.policy.binding.assumptions;
  network.policy.binding.arithmetic = original_.policy.binding.arithmetic;
  return lpcheck::verify(specification_, {{.timeout = timeout, .detail = detail}, std::move(network), recorded_});
}

void require_premises(const VerifyResult& verified) {
  for (const RequirementResult& found : verified.requirements) {
    if (found.verdict != RequirementVerdict::kVacuous) continue;
    if (found.holds_of_any_policy)
      refuse("{}:{}: {} holds of every policy, so it is no goal", verified.specification, found.line,
             quote(found.name));
    refuse("{}:{}: no state meets the premise of {}, so no repair can prove it", verified.specification, found.line,
           quote(found.name));
  }
}

}  // namespace lpcheck
