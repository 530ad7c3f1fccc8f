#include "solver/rules/rule_question.hpp"

#include <algorithm>

#include "lib/interpret/calibration.hpp"
#include "solver/rules/dense_search.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck {
namespace {

/// Splits a query into clauses, and credits those that are a named rule, or its negation, to that rule's line.
void add_credited_clauses(const Program& program, const Formula& formula, const std::vector<RuleRef>& named,
                          Core& clauses) {
  const bool is_not = formula.kind == Formula::Kind::kNot;
  for (const RuleRef ref : named) {
    const Rule& rule = program.rule(ref);
    if (formula == rule.formula) return add_rule_clauses(program, ref, clauses);
    if (is_not && formula.operands.front() == rule.formula) {
      return clauses.push_back({Clause::Origin::kNegatedRule, flattened(formula), rule.source.line, ref});
    }
  }
  if (formula.kind != Formula::Kind::kAnd) return add_query_clauses(formula, clauses);
  for (const Formula& operand : formula.operands) add_credited_clauses(program, operand, named, clauses);
}

Core credited_clauses(const Program& program, const Formula& formula, const std::vector<RuleRef>& named) {
  Core clauses = domain_clauses(program);
  add_credited_clauses(program, formula, named, clauses);
  return clauses;
}

RuleAnswer answer_about_dense_rules(Solver& solver, const Program& program, const Question& question,
                                    const std::vector<RuleRef>& named) {
  DenseSearch search(solver, program);
  DenseSearch::Result found;
  const Decided decided = decide(question, [&](const Formula& formula, Seeking seeking) -> Searched {
    DenseSearch::Result result = search.solve(credited_clauses(program, formula, named));
    const Verdict verdict = result.verdict;
    // An empty premise is the better reason why nothing was found.
    if (seeking == Seeking::kWitness || verdict != Verdict::kSat) found = std::move(result);
    return {verdict};
  });
  RuleAnswer answer{decided};
  answer.core = found.core;
  for (std::uint64_t seed = 1; found.verdict == Verdict::kSat; ++seed) {
    if (std::ranges::count(answer.witnesses, found.witness) == 0) answer.witnesses.push_back(found.witness);
    if (seed >= question.witnesses) break;
    found = search.solve(credited_clauses(program, question.sought(), named), seed);
  }
  return answer;
}

}  // namespace

RuleAnswer answer_about_rules(Solver& solver, const Program& program, const Question& question,
                              const std::vector<RuleRef>& named) {
  if (is_calibrated(program) && is_dense(question.sought()))
    return answer_about_dense_rules(solver, program, question, named);
  const Domain domain(program);
  Formula asked;
  Answer found;
  RuleAnswer answer{decide(question, [&](const Formula& formula, Seeking seeking) -> Searched {
    const Answer result = solve_readably(solver, domain.with(formula), domain.variables);
    if (seeking == Seeking::kWitness || result.verdict != Verdict::kSat)
      std::tie(asked, found) = std::tie(formula, result);
    return {result.verdict};
  })};
  if (found.verdict == Verdict::kSat) {
    answer.witnesses =
        varied_witnesses(solver, domain.with(asked), domain.variables, found.witness, question.witnesses);
    answer.region = describe_region(solver, domain, asked);
  } else if (found.verdict == Verdict::kUnsat) {
    answer.core = minimal_core(solver, credited_clauses(program, asked, named));
  }
  return answer;
}

}  // namespace lpcheck
