#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/logic/program.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck {

/// A program's variables and the states that it speaks of.
struct Domain {
  explicit Domain(const Program& program)
      : variables(program.variables()),
        ranges(program.ranges()),
        formula(program.domain()),
        is_box(program.assumptions.empty()) {}

  [[nodiscard]] Formula with(Formula other) const { return conjunction({formula, std::move(other)}); }

  std::vector<std::string> variables;
  Box ranges;
  Formula formula;
  bool is_box;  ///< no `assume` lines
};

/// An equivalent formula within the domain: a box in canonical form, or else one from which no comparison or
/// subformula can be dropped. Unless only the order has changed, Z3 proves the equivalence; nothing if it cannot
/// within the budget.
std::optional<Formula> reduce_formula(Solver& solver, const Domain& domain, const Formula& formula);

}  // namespace lpcheck
