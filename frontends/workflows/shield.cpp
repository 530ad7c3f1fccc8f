#include "frontends/workflows/shield.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frontends/formats/export/onnx_shield.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/workflows/policy_writer.hpp"
#include "frontends/workflows/repair_verifier.hpp"
#include "frontends/workflows/round_file.hpp"
#include "grammar/names.hpp"
#include "grammar/policy_codec.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/repair/shield_plan.hpp"

namespace lpcheck {
namespace {

/// The original's verdicts are only shown beside the new ones.
constexpr double kSecondsForOriginal = 0.25;

ShieldPlan plan_shield(const RepairRequest& request, const BoundRequirements& bound, bool is_onnx) {
  const PolicyFile& original = request.network.policy;
  ShieldPlan plan(bound,
                  is_onnx ? ShieldSite{digits_of_shield(original), original.binding.action_scale} : ShieldSite());
  if (plan.limits.empty()) {
    refuse("{}:{}: a shield cannot enforce {}: {}. Without --shield, repair fine-tunes the policy instead",
           request.goals.specification.value().name, bound.requirements.front().line,
           print_name(bound.requirements.front().name), plan.obstacles.front());
  }
  return plan;
}

std::string shielded_bytes(const PolicyFile& original, const BoundRequirements& bound, const ShieldPlan& plan,
                           bool is_onnx) {
  const Policy& policy = original.policy;
  const Shield shield(plan.limits, bound.scope.value().binding.action_width, policy.graph.inputs());
  if (is_onnx) return onnx_with_shield(original, shield.graph);
  Policy shielded = shield.appended_to(policy);
  shielded.provenance["repaired"] = "true";
  return encode_policy(shielded);
}

/// Nothing is learnt from a trace, so all of it counts.
Steps steps_of(const Policy& policy, const StepSource& source) {
  using enum StepSource::Use;
  Steps steps = source.steps(policy, kReporting);
  if (source.simulator() != nullptr) return steps;
  for (const StepSource::Use use : {kTraining, kChoosing}) steps.append(source.steps(policy, use));
  return steps;
}

void measure_shield(const Policy& original, const Policy& shielded, const StepSource& source,
                    const RequirementGoal& goal, RepairResult& result) {
  const Steps before = steps_of(original, source);
  goal.require_same_inputs(before);
  const Steps after = steps_of(shielded, source);
  const auto actions = [&](const Policy& policy) {
    return evaluate_slots(policy.graph, slots_of_node(policy.graph, policy.action), after.observations);
  };
  const Rows raw = actions(original);
  const Rows limited = actions(shielded);
  const ActionSpace space{.limits = std::vector(original.graph.width(original.action), Enclosure::whole())};
  result.before.measured = PolicyAssessment::of(before, {});
  result.after.value().measured = PolicyAssessment::of(after, space.gaps(raw, limited));
  result.shield.value().activity = ShieldActivity::of(raw, limited);
}

}  // namespace

RepairResult repair_by_shield(const RepairRequest& request, const StepSource* source) {
  const PolicyFile& original = request.network.policy;
  const ProgramFile& specification = request.goals.specification.value();
  const bool is_onnx = is_written_as_onnx(original, request.output);
  const NetworkRequest unshielded = as_verify_will_see(request);
  const RepairVerifier verifier(specification, unshielded, request.trace, source);
  const BoundRequirements& bound = verifier.bound();
  require_settled_for_repair();
  const ShieldPlan plan = plan_shield(request, bound, is_onnx);

  const Binding& binding = source != nullptr ? source->binding() : bound.scope.value().binding;
  RepairResult result{.binding = binding,
                      .source = source != nullptr ? source->name() : "",
                      .tells_failures = source != nullptr && source->tells_failures(),
                      .output = printable(request.output),
                      .shield = ShieldReport(),
                      .warnings = binding.warnings(),
                      .notes = verifier.notes()};
  result.before.verified = verifier.verify(unshielded.policy, std::min(request.timeout, kSecondsForOriginal),
                                           VerifySettings::Detail::kWitness);
  require_premises(*result.before.verified);
  const std::string bytes = shielded_bytes(original, bound, plan, is_onnx);
  // These bytes are the file. It is written only once it is known that the requirements agree.
  const PolicyFile saved = read_like(unshielded.policy, bytes, request.output);
  VerifyResult verified = verifier.verify(saved, request.timeout, VerifySettings::Detail::kRegion);
  if (verified.status() != Status::kPass) result.contradiction = contradiction_among(bound, verifier.recorded_states());
  if (result.contradiction) return result;

  result.after = {.verified = std::move(verified)};
  for (std::size_t r = 0; r < bound.requirements.size(); ++r) {
    const RequirementResult& found = result.after->verified->requirements[r];
    if (plan.obstacles[r].empty()) {
      result.shield->requirements.push_back(found.name);
    } else if (found.status() != Status::kPass) {
      result.notes.push_back(fmt::format("A shield cannot enforce {}: {}.", print_name(found.name), plan.obstacles[r]));
    }
  }
  if (source != nullptr)
    measure_shield(original.policy, saved.policy, *source, {specification, bound, {}, original.policy, *source},
                   result);
  if (source != nullptr && source->simulator() != nullptr) {
    std::ranges::copy(source->notes(), std::back_inserter(result.notes));
  } else {
    result.notes.push_back(
        fmt::format("A proved shield can still make a robot fall. Give {}--env to see what it costs.",
                    source == nullptr ? "--trace to see how often it acts, and " : ""));
  }
  RoundFile output(request.output);
  write_file(output.path(), bytes);
  judge_repair(request.goals, output, result);
  return result;
}

}  // namespace lpcheck
