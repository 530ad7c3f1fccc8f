#pragma once

#include <optional>
#include <vector>

#include "lib/logic/program.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck {

/// One predicate of a conflict, and where it was written.
struct Clause {
  enum class Origin : std::uint8_t { kRange, kAssumption, kRule, kNegatedRule, kQuery };

  Origin origin = Origin::kQuery;
  Formula predicate;
  std::size_t line = 0;  ///< 0 if it is not from the program
  RuleRef rule;          ///< for the two origins that are rules
};
using Core = std::vector<Clause>;

/// The bounds of the ranges and the conjuncts of the assumptions.
Core domain_clauses(const Program& program);
/// Appends the rule's conjuncts.
void add_rule_clauses(const Program& program, RuleRef rule, Core& clauses);
void add_query_clauses(const Formula& formula, Core& clauses);

/// Clauses that cannot all hold, none of which can be left out. They are found by deletion in source order, so the
/// solver's history does not matter. Z3 confirms the result; nothing if it cannot within the budget.
std::optional<Core> minimal_core(Solver& solver, Core clauses);

}  // namespace lpcheck
