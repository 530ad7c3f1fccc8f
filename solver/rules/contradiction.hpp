#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "solver/z3/solver.hpp"

namespace lpcheck {

/// A state at which no outputs whatever meet some demands together.
struct Contradiction {
  Point state;
  /// The positions of those demands, none of which can be left out.
  std::vector<std::size_t> core;
};

/// Looks for one among the states that satisfy `domain`. The demands are over the states and any outputs, which can
/// only take values that satisfy `reach`. Nothing means that none was found, which shows that there is none only if the
/// demands compare no output with a state.
std::optional<Contradiction> find_contradiction(Solver& solver, std::span<const std::string> states,
                                                const Formula& domain, const std::vector<Formula>& demands,
                                                const Formula& reach);

}  // namespace lpcheck
