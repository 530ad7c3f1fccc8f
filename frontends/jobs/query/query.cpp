#include "frontends/jobs/query/query.hpp"

#include <algorithm>

#include "frontends/inputs/loop/recurrence.hpp"
#include "frontends/jobs/query/reachable.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "solver/network/network_question.hpp"
#include "solver/rules/rule_question.hpp"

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
  const Query premise = parse_query(request.formula, program, "the query", names);
  ParsedQuestion parsed{{premise.formula, std::nullopt, request.witnesses}, premise.rules, {premise.formula}};
  if (!request.implies) return parsed;
  const Query conclusion = parse_query(*request.implies, program, "--implies", names);
  parsed.question.conclusion = parsed.formulas.emplace_back(conclusion.formula);
  parsed.rules.insert(parsed.rules.end(), conclusion.rules.begin(), conclusion.rules.end());
  return parsed;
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
                                 file.program.domain(), neurons, request.rows);
  return result;
}

/// A pass about actions that the robot did not take would be about another policy.
void require_matching_actions(const QueryResult& result, const Scope& scope) {
  if (!scope.reproduction) return;
  const std::vector<std::string> named = variables(conjunction(result.formulas));
  for (const ActionComparison::Mismatch& mismatch : scope.reproduction->actions.mismatches) {
    if (std::ranges::count(named, mismatch.action) > 0)
      refuse("{}. So nothing is proved about that action", describe(mismatch, scope.binding));
  }
}

QueryResult ask_feed_forward(const ScopedProblem& scoped, const Question& question, const Trace* trace,
                             const Deadline& deadline) {
  const NetworkAnswer answer = answer_about_network(scoped.problem, question, trace, deadline);
  return {.outcome = answer.outcome,
          .witnesses = answer.witnesses,
          .recorded_at = answer.recorded_at,
          .breaking_outside = answer.recorded_outside,
          .scope = scoped.scope,
          .outputs = answer.outputs};
}

QueryResult ask_recurrent(const ScopedProblem& scoped, const NetworkRequest& network, const Question& question,
                          const Trace* trace, const Deadline& deadline) {
  Scope scope = scoped.scope;
  const recurrent::HistorySearch search = search_histories(scoped.problem, network, scope, deadline.share(0.3));
  const auto [outcome, evidence, recorded] = answer_after_any_history(search, question, trace, deadline);
  QueryResult result{.outcome = outcome,
                     .breaking_outside = recorded ? recorded->sought_outside : 0,
                     .scope = scope,
                     .history = std::make_shared<HistoryEvidence>(evidence)};
  if (evidence.states.empty() || question.witnesses == 0) return result;
  result.witnesses = {evidence.states.back()};
  result.outputs = {evidence.outputs_in(question.sought())};
  if (evidence.recorded_at) result.recorded_at = {*evidence.recorded_at};
  return result;
}

QueryResult query_network(const ProgramFile& file, const QueryRequest& request) {
  const NetworkRequest& network = request.network.value();
  const bool is_recurrent = network.policy.policy.graph.is_recurrent();
  const bool is_limited = is_recurrent && network.history;
  if (is_limited && request.rows) refuse("--rows takes steps at any time after a reset; leave out --history");
  require_every_step(network.policy, request.trace);
  const Deadline deadline(request.timeout.value_or(kSecondsForNetwork));
  std::optional<Trace> trace;
  if (request.trace.given()) trace = open_trace(request.trace, file.program, Passes::kSeveral).trace;
  const Trace* steps = trace ? &*trace : nullptr;

  NetworkProblemBuilder builder(file, network, NetworkProblemBuilder::Names::kWithActions, deadline,
                                NetworkProblemBuilder::Memory::kAllowed);
  const auto [question, rules, formulas] = parse_question(file.program, request, builder.names());
  const Box stated = Box::implied_by(question.premise);
  const ScopedProblem scoped = std::move(builder).over_box(stated.empty() ? Box() : stated, steps);
  const Scope& scope = scoped.scope;
  QueryResult result = is_recurrent ? ask_recurrent(scoped, network, question, steps, deadline)
                                    : ask_feed_forward(scoped, question, steps, deadline);
  result.file = file;
  result.formulas = formulas;
  if (result.status() == Status::kPass) require_matching_actions(result, scope);

  if (trace && !is_limited && (request.rows || trace->has_all(variables(question.sought())))) {
    const Formula domain = conjunction({file.program.domain(), scope.box.to_formula(scope.states)});
    result.matches = count_matches(*trace, question, domain, {}, request.rows);
  }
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
  if (request.plant.applies_to(request.network ? file.program : no_statements)) return query_reachable(file, request);
  QueryResult result = request.network ? query_network(file, request) : query_rules(file, request);
  // A proof holds only within its domain and for exact values. Steps that break its conclusion show that the robot does
  // not keep to those, so the claim must not pass.
  const bool is_broken = result.breaking_outside > 0 || (result.matches && result.matches->violating > 0);
  if (result.outcome == QueryOutcome::kProved && is_broken) result.outcome = QueryOutcome::kContradicted;
  return result;
}

}  // namespace lpcheck
