#include "frontends/api/network_query.hpp"

#include "grammar/parser.hpp"
#include "solver/network_search.hpp"

namespace lpcheck {

QueryResult query_network(const ProgramFile& file, const QueryRequest& request, const Trace* trace) {
  using Outcome = QueryResult::Outcome;
  const Deadline deadline(seconds_for_network(request.timeout));
  QueryResult result{file};
  const auto read_formulas = [&](std::span<const std::string> names) {
    result.formulas = {parse_query(request.formula, file.program, "the query", names).formula};
    if (request.implies)
      result.formulas.push_back(parse_query(*request.implies, file.program, "--implies", names).formula);
    Box stated;
    for (const Formula& part : conjuncts(flattened(result.formulas.front())))
      stated.intersect(Box::of(part).value_or(Box()));
    return stated.empty() ? Box() : stated;
  };
  const Subject subject = make_subject(file, *request.network, trace, {true, read_formulas});
  result.scope = subject.scope;

  const Samples samples(subject.network, subject.box, FormulaEvent(subject.network, constant(false)),
                        deadline.share(0.25));
  const NetworkSearch search(subject.network, subject.box, samples);
  const auto find = [&](const Formula& formula, const Deadline& until) {
    return search.find(formula, NetworkSearch::Effort::kUnlimited, until);
  };
  const Formula premise = conjunction({subject.assumed, result.formulas.front()});
  const Formula asked = request.implies ? conjunction({premise, negation(result.formulas.back())}) : premise;
  const Answer found = find(asked, deadline);
  if (found.verdict == Verdict::kUnknown) return result;
  if (found.verdict == Verdict::kUnsat) {
    // No counterexample is a proof only if some state satisfies the premise.
    const Verdict possible = request.implies ? find(premise, deadline).verdict : Verdict::kUnsat;
    if (possible != Verdict::kUnknown)
      result.outcome = !request.implies            ? Outcome::kUnsat
                       : possible == Verdict::kSat ? Outcome::kProved
                                                   : Outcome::kVacuous;
    return result;
  }
  result.outcome = request.implies ? Outcome::kRefuted : Outcome::kSat;
  result.witnesses = search.sampled_witnesses(asked, request.witnesses);
  if (result.witnesses.empty() && request.witnesses > 0) result.witnesses = {found.witness};
  for (const Point& witness : result.witnesses) {
    auto& outputs = result.outputs.emplace_back();
    for (const std::string& name : variables(asked)) {
      if (!subject.network.is_state(name)) outputs.emplace_back(name, search.value_at(name, witness));
    }
  }
  return result;
}

}  // namespace lpcheck
