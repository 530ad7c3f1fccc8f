#include "frontends/workflows/query.hpp"

#include <algorithm>

#include "frontends/binding/logs/log_evidence.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "solver/decide/decide.hpp"
#include "solver/decide/provable.hpp"
#include "solver/network/network_question.hpp"
#include "solver/programs/stored_modes.hpp"
#include "solver/rules/rule_question.hpp"
#include "solver/verify/recurrence.hpp"

namespace lpcheck {
namespace {

struct ParsedQuestion {
  Question question;
  /// The rules that its formulas name.
  std::vector<RuleRef> rules;
  std::vector<Formula> formulas;
};

/// With no `names`, the formulas are over the program's variables.
ParsedQuestion parse_question(const Program& program, const QueryRequest& request, std::span<const std::string> names) {
  const Query premise = parse_with_modes(request.formula, program, "the query", names);
  ParsedQuestion parsed{{premise.formula, std::nullopt, request.witnesses}, premise.rules, {premise.formula}};
  if (!request.implies) return parsed;
  const Query conclusion = parse_with_modes(*request.implies, program, "--implies", names);
  parsed.question.conclusion = parsed.formulas.emplace_back(conclusion.formula);
  parsed.rules.insert(parsed.rules.end(), conclusion.rules.begin(), conclusion.rules.end());
  return parsed;
}

/// A state that the robot was in says more than one that a solver made up.
void lead_with_recorded_step(const Question& question, QueryResult& result) {
  const std::optional<StepSummary>& summary = result.matches.value().summary;
  if (question.conclusion || !summary || result.witnesses.empty() || summary->states != result.file.program.variables())
    return;
  Point state;
  for (std::size_t s = 0; s < summary->states.size(); ++s)
    state[summary->states[s]] = Rational::of_decimal(summary->example[s]);
  if (!holds(conjunction({result.file.program.domain(), question.premise}), state)) return;
  std::erase(result.witnesses, state);
  result.witnesses.insert(result.witnesses.begin(), std::move(state));
  result.witnesses.resize(std::min(result.witnesses.size(), question.witnesses));
  result.recorded_at = {summary->example_place};
}

QueryResult query_rules(const ProgramFile& file, const QueryRequest& request) {
  const auto [question, rules, formulas] = parse_question(file.program, request, {});
  Solver solver(request.timeout);
  require_states(solver, file);
  const RuleAnswer answer = answer_about_rules(solver, file.program, question, rules);
  QueryResult result{.file = file,
                     .formulas = formulas,
                     .outcome = answer.outcome,
                     .region = answer.region,
                     .witnesses = answer.witnesses,
                     .core = answer.core};
  if (!request.trace.given()) return result;

  std::vector<std::string> neurons;
  for (const RuleRef rule : rules) neurons.push_back(file.program.neurons[rule.neuron].name);
  result.matches = count_matches(open_trace(request.trace, file.program, Passes::kOne).trace, question,
                                 file.program.domain(), neurons, file.program.variables(), request.rows);
  lead_with_recorded_step(question, result);
  return result;
}

QueryResult ask_feed_forward(const ScopedProblem& scoped, const Question& question, const ClaimTally* recorded,
                             const Deadline& deadline) {
  const NetworkAnswer answer = answer_about_network(scoped.problem, question, recorded, deadline);
  const auto is_proved = [&](const Formula& conclusion, const Deadline& own) {
    return answer_about_network(scoped.problem, {question.premise, conclusion}, nullptr, own).outcome ==
           QueryOutcome::kProved;
  };
  const bool is_rounding = answer.stop == Stop::kRealOnly;
  return {.outcome = answer.outcome,
          .is_stopped_by_rounding = is_rounding,
          .provable = is_rounding && question.conclusion
                          ? provable_conclusion(*question.conclusion, is_proved, deadline)
                          : std::nullopt,
          .witnesses = answer.witnesses,
          .recorded_at = answer.recorded_at,
          .scope = scoped.scope,
          .outputs = answer.outputs};
}

QueryResult ask_recurrent(const ScopedProblem& scoped, const NetworkRequest& network, const Question& question,
                          const ClaimTally* recorded, const Deadline& deadline) {
  Scope scope = scoped.scope;
  const recurrent::HistorySearch search = search_histories(scoped.problem, network.history, scope, deadline.share(0.3));
  const RecurrentAnswer answer = answer_after_any_history(search, question, recorded, deadline);
  const HistoryEvidence& evidence = answer.evidence;
  QueryResult result{.outcome = answer.outcome,
                     .is_stopped_by_rounding = answer.stop == Stop::kRealOnly,
                     .scope = scope,
                     .history = std::make_shared<HistoryEvidence>(evidence)};
  if (evidence.states.empty() || question.witnesses == 0) return result;
  result.witnesses = {evidence.states.back()};
  result.outputs = {evidence.outputs_in(question.sought())};
  if (evidence.recorded_at) result.recorded_at = {*evidence.recorded_at};
  return result;
}

bool names_response(const Question& question, const Program& program, const NetworkProblemBuilder& builder) {
  std::vector<std::string> actions = numbered_names("a", builder.bound().action_width());
  for (const std::string& neuron : program.neuron_names()) std::erase(actions, neuron);
  return std::ranges::any_of(variables(question.sought()), [&](const std::string& name) {
    return !builder.network().is_state(name) && std::ranges::count(actions, name) == 0;
  });
}

QueryResult query_network(const ProgramFile& file, const QueryRequest& request) {
  const NetworkRequest& network = request.network.value();
  const bool is_recurrent = network.policy.policy.graph.is_recurrent();
  const bool is_limited = is_recurrent && network.history;
  if (is_limited && request.rows) refuse("--rows takes steps at any time after a reset; leave out --history");

  const Deadline deadline(request.timeout.value_or(kSecondsForNetwork));
  std::optional<Trace> trace;
  if (request.trace.given()) trace = open_log(network.policy, request.trace, file.program);
  const Trace* steps = trace ? &*trace : nullptr;

  std::optional<AssumptionLog> of_binding(std::in_place, AssumptionLog::Reach::kKeptApart);
  NetworkProblemBuilder builder(file, network, steps, NetworkProblemBuilder::Names::kWithActions, deadline);
  std::vector<Assumption> assumed = of_binding->all();
  of_binding.reset();
  const auto [question, rules, formulas] = parse_question(file.program, request, builder.names());
  if (!names_response(question, file.program, builder))
    std::erase_if(assumed, [](const Assumption& each) { return each.kind == Assumption::Kind::kLayer; });
  AssumptionLog::note(assumed);
  const Box stated = Box::implied_by(question.premise);
  builder.require_meant_actions(question.sought());
  // A state that is found is a witness in any box.
  std::optional<AssumptionLog> of_box(std::in_place, AssumptionLog::Reach::kKeptApart);
  const ScopedProblem scoped = std::move(builder).over_box(stated.empty() ? Box() : stated);
  const std::vector<Assumption> ranges = of_box->all();
  of_box.reset();
  const Scope& scope = scoped.scope;
  std::optional<ClaimTally> tally;
  if (trace) {
    tally = tally_claims(*trace, {scope.states,
                                  {computed_claim(scoped.problem, question)},
                                  &scoped.problem.network,
                                  network.history,
                                  2 * question.witnesses})
                .claims.front();
  }
  const ClaimTally* recorded = tally ? &*tally : nullptr;

  QueryResult result = is_recurrent ? ask_recurrent(scoped, network, question, recorded, deadline)
                                    : ask_feed_forward(scoped, question, recorded, deadline);
  if (result.outcome != QueryOutcome::kSat) AssumptionLog::note(ranges);
  result.breaking_outside = tally ? tally->sought_outside : 0;
  result.file = file;
  result.formulas = formulas;
  if (result.status() == Status::kPass)
    require_recorded_actions(scope.reproduction, scope.binding, question.sought(), "");

  if (trace && !is_limited && (request.rows || trace->has_all(variables(question.sought())))) {
    const Formula domain = conjunction({file.program.domain(), scope.box.to_formula(scope.states)});
    result.matches = count_matches(*trace, question, domain, {}, scope.states, request.rows);
  }
  return result;
}

QueryResult query_reachable(const ProgramFile& file, const QueryRequest& request) {
  if (request.trace.given() || (request.network && request.network->box))
    refuse("with a plant, the states are those that can be reached; leave out --trace and --box");
  const Deadline deadline(request.timeout.value_or(kSecondsForNetwork));
  const Reachability reachability(file, request.network, request.plant);
  const std::vector<std::string> names = reachability.names();
  Question question{parse_query(request.formula, file.program, "the query", names).formula};
  if (request.implies) question.conclusion = parse_query(*request.implies, file.program, "--implies", names).formula;

  Reaching sought;
  QueryResult result{.file = file};
  result.outcome = decide(question, [&](const Formula& formula, Seeking seeking) -> Searched {
                     const Reaching found = reachability.reaches(formula, deadline);
                     if (seeking == Seeking::kWitness) sought = found;
                     return {found.verdict};
                   }).outcome;
  result.reachable =
      std::make_shared<ReachableQuery>(ReachableQuery{reachability.scope(), reachability.horizon(), sought});
  if (sought.trajectory) result.witnesses = {sought.trajectory->start};
  return result;
}

}  // namespace

Status QueryResult::status() const {
  if (outcome == Outcome::kUnknown || (outcome == Outcome::kSat && region && region->undecided()))
    return Status::kUndecided;
  return outcome == Outcome::kSat || outcome == Outcome::kProved ? Status::kPass : Status::kFail;
}

QueryResult query(const ProgramFile& file, const QueryRequest& request) {
  if (!request.trace.given() && (request.rows || request.trace.where)) refuse("--rows and --where need --trace");
  // A program's own plant counts only with a policy, so that its rules can still be asked about by themselves.
  const Program no_statements;
  QueryResult result = request.plant.applies_to(request.network ? file.program : no_statements)
                           ? query_reachable(file, request)
                       : request.network ? query_network(file, request)
                                         : query_rules(file, request);
  // A proof holds only within its domain and for exact values. Steps that break its conclusion show that the robot does
  // not keep to those, so the claim must not pass.
  const bool is_broken = result.breaking_outside > 0 || (result.matches && result.matches->violating > 0);
  if (result.outcome == QueryOutcome::kProved && is_broken) result.outcome = QueryOutcome::kContradicted;
  result.is_withheld = result.outcome == QueryOutcome::kProved && AssumptionLog::any_open();
  if (result.is_withheld) result.outcome = QueryOutcome::kUnknown;
  return result;
}

}  // namespace lpcheck
