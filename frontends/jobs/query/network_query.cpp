#include "frontends/jobs/query/network_query.hpp"

#include <algorithm>

#include "frontends/inputs/recorded_states.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "solver/network/network_search.hpp"

namespace lpcheck {
namespace {

/// Takes the witnesses that a trace holds, and counts the steps outside the domain that would be ones.
void find_recorded_witnesses(const NetworkProblem& problem, const Trace& trace, const NetworkSearch& search,
                             const Formula& asked, std::size_t wanted, QueryResult& result) {
  // A replay fails only on the very edge of a formula, so a run of failures means that all steps lie there.
  constexpr std::size_t kMostFailures = 256;
  std::size_t failures = 0;
  visit_recorded_states(problem, trace, {&asked, 1}, [&](const RecordedStates& steps) {
    result.breaking_outside += steps.satisfying.front().count_both(~steps.in_domain);
    (steps.satisfying.front() & steps.in_domain).for_each([&](std::size_t row) {
      if (result.witnesses.size() == wanted || failures == kMostFailures) return;
      Point state = steps.state(row);
      if (std::ranges::count(result.witnesses, state) > 0) return;
      if (!search.replays(conjunction({problem.assumed, asked}), state)) {
        ++failures;
        return;
      }
      result.witnesses.push_back(std::move(state));
      result.recorded_at.push_back(steps.batch.where(row));
    });
  });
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

QueryResult::Outcome search_for_witnesses(const NetworkProblem& problem, const NetworkSearch& search,
                                          const Formula& asked, const QueryRequest& request, const Deadline& deadline,
                                          QueryResult& result) {
  using Outcome = QueryResult::Outcome;
  const auto find = [&](const Formula& formula) {
    return search.find(conjunction({problem.assumed, formula}), NetworkSearch::Effort::kUnlimited, deadline);
  };
  const Answer found = result.witnesses.empty() ? find(asked) : Answer{Verdict::kSat};
  if (found.verdict == Verdict::kUnknown) return Outcome::kUnknown;
  if (found.verdict == Verdict::kUnsat) {
    if (!request.implies) return Outcome::kUnsat;
    // No counterexample is a proof only if some state satisfies the premise.
    const Verdict possible = find(result.formulas.front()).verdict;
    if (possible == Verdict::kUnknown) return Outcome::kUnknown;
    return possible == Verdict::kSat ? Outcome::kProved : Outcome::kVacuous;
  }

  for (Point& state : search.sampled_witnesses(conjunction({problem.assumed, asked}), request.witnesses, deadline)) {
    if (std::ranges::count(result.witnesses, state) == 0) result.witnesses.push_back(std::move(state));
  }
  if (result.witnesses.empty()) result.witnesses = {found.witness};
  result.witnesses.resize(std::min(result.witnesses.size(), request.witnesses));
  return request.implies ? Outcome::kRefuted : Outcome::kSat;
}

}  // namespace

QueryResult query_network(const ProgramFile& file, const QueryRequest& request, const Trace* trace) {
  const Deadline deadline(request.timeout.value_or(kSecondsForNetwork));
  NetworkProblemBuilder builder(file, *request.network, NetworkProblemBuilder::Names::kWithActions, deadline);
  QueryResult result{file, {parse_query(request.formula, file.program, "the query", builder.names()).formula}};
  if (request.implies)
    result.formulas.push_back(parse_query(*request.implies, file.program, "--implies", builder.names()).formula);

  const Box stated = Box::implied_by(result.formulas.front());
  const NetworkProblem problem = std::move(builder).over_box(stated.empty() ? Box() : stated, trace);
  result.scope = problem.scope;

  const Samples samples(problem.network, problem.box, FormulaEvent(problem.network, constant(false)),
                        deadline.share(0.25));
  const NetworkSearch search(problem.network, problem.box, samples);
  const Formula asked = request.implies ? conjunction({result.formulas.front(), negation(result.formulas.back())})
                                        : result.formulas.front();
  if (trace != nullptr)
    find_recorded_witnesses(problem, *trace, search, asked, std::max<std::size_t>(request.witnesses, 1), result);
  result.outcome = search_for_witnesses(problem, search, asked, request, deadline, result);
  if (result.status() == Status::kPass) require_matching_actions(result, problem.scope);

  for (const Point& witness : result.witnesses) {
    auto& outputs = result.outputs.emplace_back();
    for (const std::string& name : variables(asked)) {
      if (!problem.network.is_state(name)) outputs.emplace_back(name, search.value_at(name, witness));
    }
  }
  return result;
}

}  // namespace lpcheck
