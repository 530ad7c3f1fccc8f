#include "solver/rules/core.hpp"

#include <algorithm>

#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

void add_conjuncts(const Formula& formula, const Clause& model, Core& clauses) {
  if (formula.kind == Formula::Kind::kAnd) {
    for (const Formula& operand : formula.operands) add_conjuncts(operand, model, clauses);
    return;
  }
  Clause& clause = clauses.emplace_back(model);
  clause.predicate = formula;
  clause.predicate.spelling = Formula::Spelling::kPlain;
  // A chain's first link, `0 < x`, reads better alone as `x > 0`.
  Atom& atom = clause.predicate.atom;
  if (atom.left.terms.empty() && !atom.right.terms.empty()) atom = {atom.right, mirrored(atom.relation), atom.left};
}

/// The range of a variable that nothing else names has no part in a conflict, unless it is empty. Deleting such
/// clauses one at a time would take the square of the number of states.
void drop_unrelated_ranges(Core& clauses) {
  std::vector<std::string> related;
  Box ranges;
  for (const Clause& clause : clauses) {
    if (clause.origin == Clause::Origin::kRange) {
      ranges.intersect(Box::implied_by(clause.predicate));
    } else {
      add_variables(clause.predicate, related);
    }
  }
  if (ranges.empty()) return;
  std::erase_if(clauses, [&](const Clause& clause) {
    const std::vector<std::string> own = variables(clause.predicate);
    return clause.origin == Clause::Origin::kRange && std::ranges::find_first_of(own, related) == own.end();
  });
}

}  // namespace

Core domain_clauses(const Program& program) {
  Core clauses;
  for (const State& state : program.states) {
    if (state.range == Interval{}) continue;
    add_conjuncts(state.range.to_formula(state.name), {.origin = Clause::Origin::kRange, .line = state.source.line},
                  clauses);
  }
  for (const AssumeLine& assumption : program.assumptions) {
    add_conjuncts(assumption.formula, {.origin = Clause::Origin::kAssumption, .line = assumption.source.line}, clauses);
  }
  return clauses;
}

void add_rule_clauses(const Program& program, RuleRef rule, Core& clauses) {
  add_conjuncts(program.rule(rule).formula, {Clause::Origin::kRule, {}, program.rule(rule).source.line, rule}, clauses);
}

void add_query_clauses(const Formula& formula, Core& clauses) { add_conjuncts(formula, {}, clauses); }

std::optional<Core> minimal_core(Solver& solver, Core clauses) {
  const Solver::Timer timer(solver);
  drop_unrelated_ranges(clauses);
  std::ranges::stable_sort(clauses, {}, [](const Clause& clause) { return std::pair(clause.line == 0, clause.line); });
  std::vector<std::optional<Box>> boxes;
  for (const Clause& clause : clauses) boxes.push_back(Box::of(clause.predicate));
  std::vector<bool> kept(clauses.size(), true);
  const auto ask_z3 = [&] {
    std::vector<Formula> parts;
    for (std::size_t i = 0; i < clauses.size(); ++i) {
      if (kept[i]) parts.push_back(clauses[i].predicate);
    }
    return solver.check(conjunction(std::move(parts)));
  };
  const auto still_conflict = [&] {
    Box common;
    bool all_boxes = true;
    for (std::size_t i = 0; i < clauses.size(); ++i) {
      const std::optional<Box>& box = boxes[i];
      if (kept[i] && box) common.intersect(*box);
      all_boxes = all_boxes && (!kept[i] || box);
    }
    return common.empty() || (!all_boxes && ask_z3() == Verdict::kUnsat);
  };
  for (std::size_t i = 0; i < clauses.size(); ++i) {
    if (!solver.in_budget()) return std::nullopt;
    kept[i] = false;
    kept[i] = !still_conflict();
  }
  const Verdict confirmed = ask_z3();
  if (confirmed == Verdict::kSat) throw SelfCheckError("Z3 finds a state that satisfies a reported conflict");
  if (confirmed == Verdict::kUnknown) return std::nullopt;
  Core core;
  for (std::size_t i = 0; i < clauses.size(); ++i) {
    if (kept[i]) core.push_back(std::move(clauses[i]));
  }
  return core;
}

}  // namespace lpcheck
