#include "frontends/workflows/verify.hpp"

#include <algorithm>

#include "frontends/binding/bound_requirements.hpp"
#include "frontends/binding/episodes.hpp"
#include "frontends/binding/logs/log_evidence.hpp"
#include "frontends/binding/loop/loop_binding.hpp"
#include "grammar/definitions.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::vector<RequirementResult> bind_trajectory_requirements(const ProgramFile& file,
                                                            const std::vector<Requirement>& requirements,
                                                            const VerifyRequest& request, VerifyResult& result) {
  if (requirements.empty()) return {};
  const LoopBinder binder(file, request.network, request.environment);

  result.loop_scope = binder.scope();
  const LoopScope& scope = *result.loop_scope;
  const Definitions definitions(file.program, file.name, scope.states, scope.actions);
  std::vector<RequirementResult> bound;
  for (const Requirement& written : requirements) {
    const Requirement requirement = written_out(written, definitions, file.name);
    RequirementResult& found =
        bound.emplace_back(RequirementResult{{requirement.name, requirement.text, requirement.line()}});
    found.loop = std::make_shared<LoopResult>(LoopResult{binder.claim(requirement)});
    if (found.loop->claim) found.box = found.loop->claim->loop.start.exact();
  }
  return bound;
}

std::vector<Trace> open_logs(const VerifyRequest& request, const Program& program) {
  std::vector<Trace> logs;
  for (const TraceSource* source : {&request.trace, &request.test}) {
    if (!source->given()) continue;
    logs.push_back(request.network ? open_log(request.network->policy, *source, program)
                                   : open_trace(*source, program, Passes::kOne).trace);
  }
  return logs;
}

void require_subject(const VerifyRequest& request) {
  if (!request.network && !request.trace.given())
    refuse("give --policy to decide the requirements, --trace to check them on recorded steps, or both");
}

void decide_all(const BoundRequirements& bound, std::span<const Trace> logs, const VerifyRequest& request,
                VerifyResult& result) {
  if (!request.network) return decide_steps(bound, nullptr, logs, request, result);
  const VerifiedPolicy policy{request.network->policy, request.network->history, request.network->disowns_log()};
  if (request.gap && policy.file.policy.graph.is_recurrent())
    refuse("--gap is for a policy without memory, and {} is recurrent", policy.file.name);
  decide_steps(bound, &policy, logs, request, result);
  for (const RequirementResult& found : result.requirements) {
    // A pass about actions that the robot did not take would be about another policy.
    if (found.status() != Status::kPass || request.bound != nullptr) continue;
    require_recorded_actions(result.scope.value().reproduction, result.scope->binding, found.claim.sought(),
                             fmt::format("{}:{}: ", result.specification, found.line));
  }
}

void verify_steps(const ProgramFile& file, const std::vector<Requirement>& requirements, VerifyRequest request,
                  VerifyResult& result) {
  require_subject(request);

  if (request.network && request.environment)
    place_in_environment(*request.network, file.program, *request.environment);
  const std::vector<Trace> logs = open_logs(request, file.program);
  const Trace* steps = logs.empty() ? nullptr : logs.data();
  decide_all(request.network ? bind_requirements(file, requirements, *request.network, steps, request.bound)
                             : bind_requirements(file, requirements, logs.at(0)),
             logs, request, result);
}

void verify_program(const ProgramFile& written, const VerifyRequest& request, VerifyResult& result) {
  const ProgramFile file = request.rules ? with_rules(written, *request.rules) : written;
  const std::vector<Requirement> requirements = read_requirements(file.program, file.name);
  if (requirements.empty())
    refuse("{}: the file has no requirement; write one as in \"require bounded: -1 <= a0 <= 1\"", file.name);
  std::vector<Requirement> of_steps;
  std::vector<Requirement> of_trajectories;
  for (const Requirement& each : requirements) (each.timing ? of_trajectories : of_steps).push_back(each);
  if (of_steps.empty() &&
      (request.trace.given() || request.gap || (request.network && (request.network->box || request.network->history))))
    refuse("--trace, --box, --gap and --history are for requirements about one step, and {} has none", file.name);
  std::vector<RequirementResult> timed = bind_trajectory_requirements(file, of_trajectories, request, result);
  if (!of_steps.empty()) verify_steps(file, of_steps, request, result);
  decide_trajectories(timed, request.network.has_value(), request);
  std::ranges::move(timed, std::back_inserter(result.requirements));
  std::ranges::stable_sort(result.requirements, {}, &RequirementResult::line);
}

void verify_property(const VnnLibFile& file, VerifyRequest request, VerifyResult& result) {
  require_subject(request);
  if (request.network) request.network->policy = without_roles(file, std::move(request.network->policy));
  if (request.environment) refuse("{} is VNN-LIB, which speaks of no --env", file.name);
  if (request.rules) refuse("{} is VNN-LIB, which cannot name the rules of --program", file.name);
  const std::vector<Trace> logs = open_logs(request, {});
  result.is_vnnlib = true;
  decide_all(bind_property(file, request.network, logs.empty() ? nullptr : logs.data()), logs, request, result);
}

}  // namespace

bool is_only_of_trajectories(const Specification& specification) {
  const auto* file = std::get_if<ProgramFile>(&specification);
  const auto has_timing = [](const Requirement& each) { return each.timing.has_value(); };
  return file != nullptr && std::ranges::all_of(read_requirements(file->program, file->name), has_timing);
}

void use_environment(const EnvironmentRequest& environment, const ProgramFile* specification, std::uint64_t seed,
                     VerifyRequest& request) {
  request.environment = environment.bundled();
  if (!environment.named || request.environment) return;
  if (specification == nullptr) refuse("VNN-LIB speaks of no --env");
  if (!request.network) refuse("--env needs --policy");
  const Task task = open_environment(environment, &*request.network);
  for (const Requirement& each : read_requirements(specification->program, specification->name)) {
    if (each.timing)
      refuse("{}:{}: {} has no equations and no plant with a model, which a requirement about whole runs needs",
             specification->name, each.line(), task.name);
  }
  NetworkRequest& network = *request.network;
  require_own_states(network, task);
  std::ignore = bind_to_task(network.policy, task);
  if (!network.policy.rules && !network.mapping.states && !network.mapping.observation &&
      statements_of(specification->program, "observe").empty())
    network.mapping.states = literal_list(task.state_names);
  if (request.trace.given()) return;
  request.trace.tables = RecordedEpisodes(network.policy, task, {task.evaluation_episodes, seed}).trace.tables;
}

VerifyResult verify(const Specification& specification, const VerifyRequest& request) {
  if (request.trace.where && !request.trace.given()) refuse("--where needs --trace");
  if ((request.makes_proofs || request.proofs) && !request.network) refuse("--proofs and --check-proofs need --policy");
  if (request.proofs && (request.makes_proofs || request.gap))
    refuse("--check-proofs does not search, so it takes neither --proofs nor --gap");
  if (request.gap && !request.network) refuse("--gap needs --policy");
  if (request.gap && !(*request.gap >= 0 && *request.gap <= 1)) refuse("--gap is a share of the volume, from 0 to 1");

  VerifyResult result{.specification = name_of(specification), .gap = request.gap};
  if (const auto* program = std::get_if<ProgramFile>(&specification)) {
    verify_program(*program, request, result);
  } else {
    verify_property(std::get<VnnLibFile>(specification), request, result);
  }
  conclude_verdicts(request, result);
  return result;
}

}  // namespace lpcheck
