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

QueryOutcome outcome_of(Verdict verdict, const Question& question, bool tests_conclusion) {
  if (verdict == Verdict::kUnknown) return QueryOutcome::kUnknown;
  if (verdict == Verdict::kSat) return tests_conclusion ? QueryOutcome::kRefuted : QueryOutcome::kSat;
  if (tests_conclusion) return QueryOutcome::kProved;
  return question.conclusion ? QueryOutcome::kVacuous : QueryOutcome::kUnsat;
}

RuleAnswer answer_about_dense_rules(Solver& solver, const Program& program, const Question& question,
                                    const std::vector<RuleRef>& named) {
  DenseSearch search(solver, program);
  Core clauses = domain_clauses(program);
  add_credited_clauses(program, question.premise, named, clauses);
  DenseSearch::Result found = search.solve(clauses);
  const bool tests_conclusion = question.conclusion && found.verdict == Verdict::kSat;
  if (tests_conclusion) {
    add_credited_clauses(program, negation(*question.conclusion), named, clauses);
    found = search.solve(clauses);
  }
  RuleAnswer answer{.outcome = outcome_of(found.verdict, question, tests_conclusion), .core = found.core};
  for (std::uint64_t seed = 1; found.verdict == Verdict::kSat; ++seed) {
    if (std::ranges::count(answer.witnesses, found.witness) == 0) answer.witnesses.push_back(found.witness);
    if (seed >= question.witnesses) break;
    found = search.solve(clauses, seed);
  }
  return answer;
}

}  // namespace

RuleAnswer answer_about_rules(Solver& solver, const Program& program, const Question& question,
                              const std::vector<RuleRef>& named) {
  if (promised_coverage(program) && is_dense(question.sought()))
    return answer_about_dense_rules(solver, program, question, named);
  const Domain domain(program);
  Formula asked = question.premise;
  Answer found = solve_readably(solver, domain.with(asked), domain.variables);
  const bool tests_conclusion = question.conclusion && found.verdict == Verdict::kSat;
  if (tests_conclusion) {
    asked = question.sought();
    found = solve_readably(solver, domain.with(asked), domain.variables);
  }

  RuleAnswer answer{outcome_of(found.verdict, question, tests_conclusion)};
  if (found.verdict == Verdict::kSat) {
    answer.witnesses =
        varied_witnesses(solver, domain.with(asked), domain.variables, found.witness, question.witnesses);
    answer.region = describe_region(solver, domain, asked);
  } else if (found.verdict == Verdict::kUnsat) {
    Core clauses = domain_clauses(program);
    add_credited_clauses(program, asked, named, clauses);
    answer.core = minimal_core(solver, std::move(clauses));
  }
  return answer;
}

}  // namespace lpcheck
