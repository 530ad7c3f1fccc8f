#include "solver/rules/rule_question.hpp"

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

}  // namespace

RuleAnswer answer_about_rules(Solver& solver, const Program& program, const Question& question,
                              const std::vector<RuleRef>& named) {
  const Domain domain(program);
  Formula asked = question.premise;
  Answer found = solve_readably(solver, domain.with(asked), domain.variables);
  const bool tests_conclusion = question.conclusion && found.verdict == Verdict::kSat;
  if (tests_conclusion) {
    asked = question.sought();
    found = solve_readably(solver, domain.with(asked), domain.variables);
  }

  RuleAnswer answer;
  if (found.verdict == Verdict::kSat) {
    answer.outcome = tests_conclusion ? QueryOutcome::kRefuted : QueryOutcome::kSat;
    answer.witnesses =
        varied_witnesses(solver, domain.with(asked), domain.variables, found.witness, question.witnesses);
    answer.region = describe_region(solver, domain, asked);
  } else if (found.verdict == Verdict::kUnsat) {
    answer.outcome = tests_conclusion      ? QueryOutcome::kProved
                     : question.conclusion ? QueryOutcome::kVacuous
                                           : QueryOutcome::kUnsat;
    Core clauses = domain_clauses(program);
    add_credited_clauses(program, asked, named, clauses);
    answer.core = minimal_core(solver, std::move(clauses));
  }
  return answer;
}

}  // namespace lpcheck
