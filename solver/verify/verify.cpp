#include "solver/verify/verify.hpp"
#include "solver/decide/provable.hpp"

#include <algorithm>

#include "lib/support/text.hpp"
#include "lib/train/action_space.hpp"
#include "solver/network/claim_cases.hpp"
#include "solver/rules/policy_claim.hpp"

namespace lpcheck {
namespace {

/// Whether a requirement could fail at all is a small question of linear arithmetic, but Z3 must start for it.
constexpr double kLeastSecondsForVacuity = 1;

/// The region is an aid to the verdict, and gets a small part of a second unless it is to be drawn. VNN-LIB files are
/// run by the hundred, and get less still.
RegionEffort region_effort(const VerifySettings& request, bool is_vnnlib) {
  RegionEffort effort = is_vnnlib ? RegionEffort{1e7, 0.01} : RegionEffort{5e7, 0.25};
  if (request.detail == VerifySettings::Detail::kStates) effort = {1e9, 1};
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
  // Within the box, a replay has the last word on the network's values.
  if (found.recorded->is_by_network && found.recorded->breaking_outside == 0 && !found.proof) return;
  found.is_refuted_by_trace_alone = true;
  found.holds_in_box = found.verdict != RequirementVerdict::kUnknown;
  found.verdict = RequirementVerdict::kRefuted;
  found.witness = found.recorded->examples.front();
}

/// The recorded values count for more than the network's, unless only the network's break it.
std::optional<RecordedSteps> steps_to_show(RecordedRequirement& recorded) {
  const auto breaks = [](const std::optional<RecordedSteps>& steps) { return steps && steps->breaking > 0; };
  const bool prefers_network = !recorded.as_recorded || (breaks(recorded.by_network) && !breaks(recorded.as_recorded));
  return std::move(prefers_network ? recorded.by_network : recorded.as_recorded);
}

/// What is known of the actions whatever the weights: a choice is one of so many.
Formula possible_choices(const Network& network, const Question& claim) {
  std::vector<Formula> known;
  for (const std::string& name : variables(claim.sought())) {
    std::vector<Formula> choices;
    for (std::size_t c = 0; !network.is_state(name) && c < score_slots(network.graph, network.names.at(name)).size();
         ++c)
      choices.push_back(comparison(name, Relation::kEqual, Rational::of_count(c)));
    if (!choices.empty()) known.push_back(disjunction(std::move(choices)));
  }
  return conjunction(std::move(known));
}

/// A requirement that no policy could break says nothing of this one. One about the states alone can still fail on a
/// log, where the robot may leave the box, and is then only as good as that log.
void require_breakable(const BoundRequirements& bound, const Deadline& deadline, RequirementResult& found) {
  if (found.status() != Status::kPass || found.names_rules) return;
  const Formula choices = bound.network ? possible_choices(bound.network_of(found), found.claim) : constant(true);
  const Formula box =
      bound.network ? conjunction({bound.domain_of(found), found.box.to_formula(bound.states)}) : constant(true);
  Verdict breakable = could_be_broken(found.claim, conjunction({box, choices}), deadline);
  if (breakable == Verdict::kUnsat && bound.network && found.recorded && found.recorded->meeting > 0) {
    breakable = could_be_broken(found.claim, choices, deadline);
    found.verdict = RequirementVerdict::kObserved;
  }
  if (breakable == Verdict::kUnknown) found.take({QueryOutcome::kUnknown, Stop::kTimeout});
  found.holds_of_any_policy = breakable == Verdict::kUnsat;
  if (found.holds_of_any_policy) found.verdict = RequirementVerdict::kVacuous;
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
  return {{decide_by_proof(*found.proof, problem, found.claim, deadline)}};
}

/// Where proofs are checked, nothing passes on the word of the search.
void note_missing_proof(const VerifySettings& request, RequirementResult& found) {
  if (found.proof || found.verdict != RequirementVerdict::kProved || !(request.makes_proofs || request.proofs)) return;
  found.proof = {.reason = found.near ? "a proof near recorded states is not re-checkable"
                                      : "the proof checker takes only one step of a policy without memory"};
  if (request.proofs) found.verdict = RequirementVerdict::kUnknown;
}

/// Rules are linear arithmetic, so Z3 decides a claim about them exactly. Bounds only add the volume.
ClaimAnswer answer_about_rules(const PolicyFile& file, const NetworkProblem& problem, const Question& claim,
                               std::optional<double> gap, const Deadline& deadline) {
  const std::vector<std::string>& states = problem.box.names();
  Solver solver(deadline.seconds_left());
  const PolicyClaimAnswer exact = decide_on_rules(
      solver, *file.rules, states, conjunction({problem.assumed, problem.box.exact().to_formula(states)}), claim);
  ClaimAnswer answer{{{exact.outcome, exact.stop}}};
  if (gap) answer.violated_volume = decide_by_cases(problem, claim, nullptr, {gap}, deadline).violated_volume;
  if (exact.outcome != QueryOutcome::kRefuted) return answer;
  answer.witnesses = {exact.state};
  answer.outputs.emplace_back();
  for (const std::string& name : variables(claim.sought())) {
    if (exact.outputs.contains(name)) answer.outputs.back().emplace_back(name, exact.outputs.at(name).to_double());
  }
  return answer;
}

bool has_noise(const BoundRequirement& requirement) {
  return requirement.twins && requirement.twins->inputs.size() > requirement.twins->state_count;
}

ClaimAnswer answer_on_network(const PolicyFile& policy, const NetworkProblem& problem, const ClaimTally* evidence,
                              const VerifySettings& request, RequirementResult& found) {
  const Deadline deadline(request.timeout);
  if (request.proofs) return answer_by_proof(problem, *request.proofs, deadline, found);
  if (found.twins) return decide_with_twins(*found.twins, problem, found.claim, evidence, {request.gap}, deadline);
  if (policy.rules && problem.network.names.contains("z0"))
    return answer_about_rules(policy, problem, found.claim, request.gap, deadline);
  return decide_by_cases(problem, found.claim, evidence, {request.gap}, deadline);
}

void decide_on_network(const PolicyFile& policy, const NetworkProblem& problem, const ClaimTally* evidence,
                       const VerifySettings& request, bool is_vnnlib, RequirementResult& found) {
  const Deadline deadline(request.timeout);
  const ClaimAnswer answer = answer_on_network(policy, problem, evidence, request, found);
  if (request.makes_proofs && (answer.outcome == QueryOutcome::kProved || answer.outcome == QueryOutcome::kVacuous))
    found.proof = make_proof(found.name, problem, found.claim, Deadline(request.timeout));
  found.take(answer);
  if (answer.stop == Stop::kRealOnly && !request.proofs) {
    const auto is_proved = [&](const Formula& conclusion, const Deadline& own) {
      const Question wider{found.claim.premise, conclusion};
      return (found.twins ? decide_with_twins(*found.twins, problem, wider, nullptr, {}, own)
                          : decide_by_cases(problem, wider, nullptr, {}, own))
                 .outcome == QueryOutcome::kProved;
    };
    found.provable = provable_conclusion(found.claim.conclusion.value(), is_proved, deadline);
  }
  found.partial = answer.partial;
  found.local = answer.local;
  found.violated_volume = answer.violated_volume;
  if (!answer.recorded_at.empty()) found.first_recorded_violation = answer.recorded_at.front();

  const bool is_refuted = found.verdict == RequirementVerdict::kRefuted;
  if (is_refuted) {
    found.witness = deep_witness(problem, found.claim, answer);
    if (request.detail != VerifySettings::Detail::kWitness && !has_noise(found))
      found.region = failing_region(problem, found.claim, found.witness->state, region_effort(request, is_vnnlib));
  }
  heed_recorded_steps(found);
  if (is_vnnlib && found.witness)
    found.all_outputs = outputs_at(policy, coordinates_of(problem.box, found.witness->state));
}

void decide_near_logs(const BoundRequirements& bound, const LoggedStates& logged, const VerifySettings& request,
                      RequirementResult& found) {
  const bool wants_share = request.detail != VerifySettings::Detail::kWitness;
  const Deadline deadline(request.timeout);
  NearAnswer answer =
      decide_near(bound, found, logged, wants_share ? AfterWitness::kGoOn : AfterWitness::kStop, deadline);
  found.take(answer);
  if (answer.stop == Stop::kRealOnly) {
    const auto is_proved = [&](const Formula& conclusion, const Deadline& own) {
      BoundRequirement wider = found;
      wider.claim.conclusion = conclusion;
      return decide_near(bound, wider, logged, AfterWitness::kStop, own).outcome == QueryOutcome::kProved;
    };
    found.provable = provable_conclusion(found.claim.conclusion.value(), is_proved, deadline);
  }
  found.near_proof = answer.proof;
  found.witness = std::move(answer.witness);
  heed_recorded_steps(found);
}

/// A reader wants the twins' own states, and not the inputs that move them.
void show_twin_states(RequirementResult& found) {
  if (!found.twins) return;
  const TwinNetwork& twins = *found.twins;
  if (found.witness) {
    found.twin_states = twins.states_at(found.witness->state);
    for (const auto& side : twins.noise.sides()) found.witness->state.erase(side.first);
  }
  if (found.partial) {
    for (IntervalBox& box : found.partial->open_boxes) box.resize(twins.state_count);
  }
  // The steps were tried without the noise, so it says nothing that none of them breaks it.
  if (has_noise(found) && found.recorded && found.recorded->breaking == 0) found.recorded.reset();
}

void place_witnesses(std::span<const Trace> logs, VerifyResult& result) {
  // In standard deviations.
  constexpr double kNear = 0.5;
  constexpr double kRoundingOfDistance = 1e-9;
  std::vector<RequirementResult*> searched;
  Rows points;
  for (RequirementResult& found : result.requirements) {
    if (!found.witness) continue;
    if (found.witness->recorded_at) {
      found.origin = {{*found.witness->recorded_at, 0}, WitnessOrigin::Kind::kRecorded};
    } else if (!found.history) {
      searched.push_back(&found);
      std::vector<double>& point = points.emplace_back();
      for (const std::string& name : result.states) point.push_back(found.witness->state.at(name).to_double());
    }
  }
  if (searched.empty() || logs.empty()) return;
  const std::vector<NearestStep> nearest = nearest_steps(logs, result.states, points);
  for (std::size_t w = 0; w < searched.size(); ++w) {
    const double radius = searched[w]->near ? searched[w]->near->radius.to_double() : 0;
    const bool is_near = nearest[w].distance <= std::max(kNear, radius) + kRoundingOfDistance;
    using enum WitnessOrigin::Kind;
    searched[w]->origin = {nearest[w], nearest[w].distance == 0 ? kRecorded : is_near ? kNear : kFar};
    if (nearest[w].distance == 0) searched[w]->witness->recorded_at = nearest[w].place;
  }
}

void decide_after_any_history(const recurrent::HistorySearch& search, const ClaimTally* recorded,
                              const Deadline& deadline, RequirementResult& found) {
  RecurrentAnswer answer = answer_after_any_history(search, found.claim, recorded, deadline);
  found.take(answer);
  if (answer.stop == Stop::kRealOnly) {
    const auto is_proved = [&](const Formula& conclusion, const Deadline& own) {
      return search.find(Question{found.claim.premise, conclusion}.sought(), own).verdict == Verdict::kUnsat;
    };
    found.provable = provable_conclusion(found.claim.conclusion.value(), is_proved, deadline);
  }
  const HistoryEvidence& evidence = *(found.history = std::make_shared<HistoryEvidence>(std::move(answer.evidence)));
  if (!evidence.states.empty())
    found.witness = {evidence.states.back(), evidence.outputs_in(found.claim.sought()), evidence.recorded_at};
}

/// What holds only if lpcheck guessed right is not known to hold.
void withhold_passes(VerifyResult& result) {
  const std::vector<Assumption> open = open_among(AssumptionLog::so_far());
  const auto of_ranges =
      static_cast<std::size_t>(std::ranges::count(open, Assumption::Kind::kRange, &Assumption::kind));
  for (RequirementResult& found : result.requirements) {
    const bool rests_on_one = open.size() > of_ranges || (of_ranges > 0 && !found.ranges_from_trace.empty());
    if (rests_on_one && found.status() == Status::kPass) found.take({QueryOutcome::kUnknown, Stop::kOpenAssumption});
  }
}

}  // namespace

void RequirementResult::take(const Decided& decided) {
  stop = decided.stop;
  verdict = RequirementVerdict::kUnknown;
  if (decided.outcome == QueryOutcome::kProved) verdict = RequirementVerdict::kProved;
  if (decided.outcome == QueryOutcome::kRefuted) verdict = RequirementVerdict::kRefuted;
  if (decided.outcome == QueryOutcome::kVacuous) verdict = RequirementVerdict::kVacuous;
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

void decide_steps(const BoundRequirements& bound, const VerifiedPolicy* policy, std::span<const Trace> logs,
                  const VerifySettings& request, VerifyResult& result) {
  result.states = bound.states;
  result.scope = bound.scope;
  RecordedRequirements recorded = check_on_logs(bound, logs, policy);
  if (!logs.empty()) result.trace_name = join(recorded.names, " and ");
  result.scan = recorded.scan;
  std::optional<recurrent::HistorySearch> histories;
  if (bound.network && bound.network->graph.is_recurrent()) {
    // A premise does not narrow the box of a recurrent policy, so all the requirements have the same.
    histories.emplace(search_histories(bound.problem_of(bound.requirements.at(0)), policy->history,
                                       result.scope.value(), Deadline(request.timeout / 2)));
  }
  const auto is_near = [](const BoundRequirement& requirement) { return requirement.near.has_value(); };
  const LoggedStates logged =
      std::ranges::any_of(bound.requirements, is_near) ? states_in(logs, bound.states) : LoggedStates();
  for (std::size_t r = 0; r < bound.requirements.size(); ++r) {
    RequirementResult& found = result.requirements.emplace_back(RequirementResult{bound.requirements[r]});
    RecordedRequirement& own = recorded.requirements[r];
    // The check of the recorded values knows nothing of how long ago a reset was.
    if (histories && histories->most_steps()) own.as_recorded.reset();
    found.recorded = steps_to_show(own);
    const ClaimTally* evidence = own.evidence ? &*own.evidence : nullptr;
    if (histories) {
      decide_after_any_history(*histories, evidence, Deadline(request.timeout), found);
      heed_recorded_steps(found);
    } else if (found.near) {
      decide_near_logs(bound, logged, request, found);
    } else if (bound.network) {
      decide_on_network(policy->file, bound.problem_of(found), evidence, request, result.is_vnnlib, found);
    } else {
      judge_on_trace(found);
    }
    require_breakable(bound, Deadline(std::max(request.timeout, kLeastSecondsForVacuity)), found);
    if (found.recorded && found.recorded->breaking > 0)
      found.first_recorded_violation = found.recorded->examples.front().recorded_at;
    show_twin_states(found);
  }
  place_witnesses(logs, result);
}

void conclude_verdicts(const VerifySettings& request, VerifyResult& result) {
  for (RequirementResult& found : result.requirements) note_missing_proof(request, found);
  withhold_passes(result);
}

}  // namespace lpcheck
