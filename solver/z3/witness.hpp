#pragma once

#include <span>
#include <string>
#include <vector>

#include "solver/z3/solver.hpp"

namespace lpcheck {

/// Solves a formula, with a witness that a person can use: short numbers, away from the region's edges where it
/// has an interior, and the same whatever the solver was asked before. It has a value for each of `variables`,
/// which must include the formula's own.
Answer solve_readably(Solver& solver, const Formula& formula, std::span<const std::string> variables);

/// Up to `count` different witnesses of a formula, spread over its region, starting with one that is known.
std::vector<Point> varied_witnesses(Solver& solver, const Formula& formula, std::span<const std::string> variables,
                                    const Point& first, std::size_t count);

}  // namespace lpcheck
