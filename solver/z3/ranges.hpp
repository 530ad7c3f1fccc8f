#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/logic/box.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck {

/// On either side, even if it cancels.
bool mentions(const Atom& atom, const std::string& variable);

/// The least interval that holds the variable's value in every state that satisfies a satisfiable formula, with
/// its ends exactly open or closed. Nothing if the solver could not decide.
std::optional<Interval> range_of(Solver& solver, const Formula& formula, const std::string& variable);

/// The same for a non-empty conjunction of atoms, none of them `!=`.
std::optional<Interval> convex_range(Solver& solver, const std::vector<Atom>& atoms, const std::string& variable);

}  // namespace lpcheck
