#include "frontends/jobs/verify/verify.hpp"

#include <algorithm>

#include "frontends/jobs/verify/closed_loop.hpp"
#include "frontends/jobs/verify/recurrent.hpp"
#include "lib/support/error.hpp"
#include "solver/network/claim_cases.hpp"
#include "solver/rules/policy_claim.hpp"

namespace lpcheck {
namespace {

/// The region is an aid to the verdict, and gets a small part of a second unless it is to be drawn. VNN-LIB files are
/// run by the hundred, and get less still.
RegionEffort region_effort(const VerifyRequest& request, bool is_vnnlib) {
  RegionEffort effort = is_vnnlib ? RegionEffort{1e7, 0.01} : RegionEffort{5e7, 0.25};
  if (request.detail == VerifyRequest::Detail::kStates) effort = {1e9, 1};
  effort.seconds = std::min(effort.seconds, request.timeout);
  return effort;
}

void judge_on_trace(RequirementResult& found) {
  const RecordedSteps& steps = found.recorded.value();
  found.verdict = steps.breaking > 0  ? RequirementVerdict::kRefuted
                  : steps.meeting > 0 ? RequirementVerdict::kObserved
                                      : RequirementVerdict::kVacuous;
  if (steps.breaking > 0) found.witness = steps.examples.front();
}

/// A proof holds only within its box and for exact values. Steps that break its conclusion show that the robot does not
/// keep to those, so the requirement must not pass.
void heed_recorded_steps(RequirementResult& found) {
  if (found.verdict == RequirementVerdict::kRefuted || !found.recorded || found.recorded->breaking == 0) return;
  found.is_refuted_by_trace_alone = true;
  found.holds_in_box = found.verdict != RequirementVerdict::kUnknown;
  found.verdict = RequirementVerdict::kRefuted;
  found.witness = found.recorded->examples.front();
}

/// A pass about actions that the robot did not take would be about another policy.
void require_recorded_actions(const RequirementResult& found, const VerifyResult& result) {
  if (found.verdict != RequirementVerdict::kProved || !result.scope->reproduction) return;
  const std::vector<std::string> named = variables(found.claim.sought());
  for (const ActionComparison::Mismatch& mismatch : result.scope->reproduction->actions.mismatches) {
    if (std::ranges::count(named, mismatch.action) == 0) continue;
    refuse("{}:{}: nothing is proved about {}, since {}", result.specification, found.line, mismatch.action,
           describe(mismatch, result.scope->binding));
  }
}

std::vector<double> outputs_at(const PolicyFile& file, const std::vector<double>& inputs) {
  Actor actor(file.policy, 1);
  actor.observe(0, inputs);
  actor.step();
  return actor.output(0);
}

ClaimAnswer answer_by_proof(const NetworkProblem& problem, const ProofFile& proofs, const Deadline& deadline,
                            RequirementResult& found) {
  found.proof = check_proof(proofs, found.name, problem, found.claim, deadline);
  return {{outcome_by(*found.proof, problem, found.claim, deadline)}};
}

/// Where proofs are checked, nothing passes on the word of the search.
void note_missing_proof(const VerifyRequest& request, RequirementResult& found) {
  if (found.proof || found.verdict != RequirementVerdict::kProved || !(request.makes_proofs || request.proofs)) return;
  found.proof = {.reason = "the proof checker takes only one step of a policy without memory"};
  if (request.proofs) found.verdict = RequirementVerdict::kUnknown;
}

/// Rules are linear arithmetic, so Z3 decides a claim about them exactly. Bounds only add the volume.
ClaimAnswer answer_about_rules(const PolicyFile& file, const NetworkProblem& problem, const Question& claim,
                               std::optional<double> gap, const Deadline& deadline) {
  RulePolicy rules = *file.rules;
  if (const Task* task = known_task(file.policy)) {
    const Rational limit = Rational::of_decimal(task->action_limit);
    for (Interval& limits : rules.limits) {
      limits = {Bound{limits.low ? std::clamp(limits.low->value, -limit, limit) : -limit},
                Bound{limits.high ? std::clamp(limits.high->value, -limit, limit) : limit}};
    }
  }
  const std::vector<std::string>& states = problem.box.names();
  Solver solver(deadline.seconds_left());
  const PolicyClaimAnswer exact = decide_on_rules(
      solver, rules, states, conjunction({problem.assumed, problem.box.exact().to_formula(states)}), claim);
  ClaimAnswer answer{{exact.outcome}};
  if (gap) answer.violated_volume = decide_by_cases(problem, claim, nullptr, {gap}, deadline).violated_volume;
  if (exact.outcome != QueryOutcome::kRefuted) return answer;
  answer.witnesses = {exact.state};
  answer.outputs.emplace_back();
  for (const std::string& name : variables(claim.sought())) {
    if (exact.outputs.contains(name)) answer.outputs.back().emplace_back(name, exact.outputs.at(name).to_double());
  }
  return answer;
}

void decide_on_network(const NetworkProblem& problem, const Trace* trace, const VerifyRequest& request, bool is_vnnlib,
                       RequirementResult& found) {
  const Deadline deadline(request.timeout);
  const PolicyFile& policy = request.network->policy;
  const bool is_exact = policy.rules && problem.network.names.contains("z0");
  const ClaimAnswer answer = request.proofs ? answer_by_proof(problem, *request.proofs, deadline, found)
                             : is_exact     ? answer_about_rules(policy, problem, found.claim, request.gap, deadline)
                                            : decide_by_cases(problem, found.claim, trace, {request.gap}, deadline);
  if (request.makes_proofs && (answer.outcome == QueryOutcome::kProved || answer.outcome == QueryOutcome::kVacuous))
    found.proof = make_proof(found.name, problem, found.claim, Deadline(request.timeout));
  // The search keeps a little of its time for winding up.
  found.ran_out_of_time = deadline.seconds_left() <= request.timeout / 2;
  found.verdict = requirement_verdict(answer.outcome);
  found.partial = answer.partial;
  found.local = answer.local;
  found.violated_volume = answer.violated_volume;
  if (!answer.recorded_at.empty()) found.first_recorded_violation = answer.recorded_at.front();

  const bool is_refuted = found.verdict == RequirementVerdict::kRefuted;
  if (is_refuted) {
    found.witness = deep_witness(problem, found.claim, answer);
    if (request.detail != VerifyRequest::Detail::kWitness)
      found.region = failing_region(problem, found.claim, found.witness->state, region_effort(request, is_vnnlib));
  }
  // Running a robot's network on a whole log takes seconds, so it is done again only where it is needed.
  const bool needs_steps = is_refuted ? request.detail == VerifyRequest::Detail::kStates && !found.recorded
                                      : (answer.recorded_outside > 0 || request.proofs || is_exact) &&
                                            !(found.recorded && found.recorded->breaking > 0);
  if (trace != nullptr && needs_steps) found.recorded = check_at_recorded_states(problem, found.claim, *trace);
  heed_recorded_steps(found);
  if (is_vnnlib && found.witness)
    found.all_outputs = outputs_at(request.network->policy, coordinates_of(problem.box, found.witness->state));
}

void decide_all(const BoundRequirements& bound, const Trace* trace, const VerifyRequest& request,
                VerifyResult& result) {
  result.states = bound.states;
  result.scope = bound.scope;
  TraceCheck on_trace{.requirements = std::vector<std::optional<RecordedSteps>>(bound.requirements.size())};
  if (trace != nullptr) {
    on_trace = check_on_trace(bound, *trace);
    result.trace_name = on_trace.name;
    result.scan = on_trace.scan;
  }
  std::optional<recurrent::HistorySearch> histories;
  if (bound.network && bound.network->graph.is_recurrent()) {
    if (request.gap) refuse("--gap is for a policy without memory, and {} is recurrent", request.network->policy.name);
    // A premise does not narrow the box of a recurrent policy, so all the requirements have the same.
    histories.emplace(search_histories(bound.problem_of(bound.requirements.at(0)), *request.network,
                                       result.scope.value(), Deadline(request.timeout / 2)));
  }
  for (std::size_t r = 0; r < bound.requirements.size(); ++r) {
    RequirementResult& found = result.requirements.emplace_back(RequirementResult{bound.requirements[r]});
    found.recorded = std::move(on_trace.requirements[r]);
    if (histories) {
      decide_after_any_history(*histories, trace, Deadline(request.timeout), found);
      heed_recorded_steps(found);
      require_recorded_actions(found, result);
    } else if (bound.network) {
      decide_on_network(bound.problem_of(found), trace, request, result.is_vnnlib, found);
      require_recorded_actions(found, result);
    } else {
      judge_on_trace(found);
    }
    if (found.recorded && found.recorded->breaking > 0)
      found.first_recorded_violation = found.recorded->examples.front().recorded_at;
  }
}

std::optional<Trace> open_steps(const VerifyRequest& request, const Program& program) {
  if (!request.trace.given()) return std::nullopt;
  return open_trace(request.trace, program, request.network ? Passes::kSeveral : Passes::kOne).trace;
}

void require_subject(const VerifyRequest& request) {
  if (!request.network && !request.trace.given())
    refuse("give --policy to decide the requirements, --trace to check them on recorded steps, or both");
}

void verify_steps(const ProgramFile& file, const std::vector<Requirement>& requirements, VerifyRequest request,
                  VerifyResult& result) {
  require_subject(request);
  if (request.network) require_every_step(request.network->policy, request.trace);
  if (request.network && request.environment)
    place_in_environment(*request.network, file.program, *request.environment);
  const std::optional<Trace> trace = open_steps(request, file.program);
  const Trace* steps = trace ? &*trace : nullptr;
  decide_all(request.network ? bind_requirements(file, requirements, *request.network, steps)
                             : bind_requirements(file, requirements, trace.value()),
             steps, request, result);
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
  decide_trajectory_requirements(timed, request);
  std::ranges::move(timed, std::back_inserter(result.requirements));
  std::ranges::stable_sort(result.requirements, {}, &RequirementResult::line);
}

void verify_property(const VnnLibFile& file, const VerifyRequest& request, VerifyResult& result) {
  require_subject(request);
  if (request.environment) refuse("{} is VNN-LIB, which speaks of no --env", file.name);
  if (request.rules) refuse("{} is VNN-LIB, which cannot name the rules of --program", file.name);
  const std::optional<Trace> trace = open_steps(request, {});
  const Trace* steps = trace ? &*trace : nullptr;
  result.is_vnnlib = true;
  decide_all(bind_property(file, request.network, steps), steps, request, result);
}

}  // namespace

RequirementVerdict requirement_verdict(QueryOutcome outcome) {
  if (outcome == QueryOutcome::kProved) return RequirementVerdict::kProved;
  if (outcome == QueryOutcome::kRefuted) return RequirementVerdict::kRefuted;
  return outcome == QueryOutcome::kVacuous ? RequirementVerdict::kVacuous : RequirementVerdict::kUnknown;
}

Status RequirementResult::status() const {
  if (proof && proof->outcome == ProofReport::Outcome::kRejected) return Status::kFail;
  if (verdict == RequirementVerdict::kUnknown) return Status::kUndecided;
  return verdict == RequirementVerdict::kProved || verdict == RequirementVerdict::kObserved ? Status::kPass
                                                                                            : Status::kFail;
}

Status VerifyResult::status() const {
  Status all = requirements.empty() ? Status::kUndecided : Status::kPass;
  for (const RequirementResult& requirement : requirements) all = worse(all, requirement.status());
  return all;
}

const Binding* VerifyResult::binding() const {
  if (scope) return &scope->binding;
  return loop_scope && loop_scope->binding ? &*loop_scope->binding : nullptr;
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
  for (RequirementResult& found : result.requirements) note_missing_proof(request, found);
  return result;
}

}  // namespace lpcheck
