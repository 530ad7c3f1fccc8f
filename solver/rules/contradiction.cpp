// "Some state, for all outputs" has two quantifiers. So states and outputs are proposed in turn: each set of outputs
// that serves one state is tried on all, and the next state is one that none of them serves.
#include "solver/rules/contradiction.hpp"

#include "solver/rules/core.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck {
namespace {

Formula with_values(const Formula& formula, const Point& values) {
  return map_atoms(formula, [&](Atom atom) {
    for (const auto& [name, value] : values) atom = atom.given(name, value);
    return comparison(atom);
  });
}

std::optional<Contradiction> with_core(Solver& solver, const Point& state, const std::vector<Formula>& demands,
                                       const Formula& reach) {
  // A clause's line is the position of its demand, counted from 1.
  Core clauses{{Clause::Origin::kRange, reach}};
  for (std::size_t i = 0; i < demands.size(); ++i)
    clauses.push_back({Clause::Origin::kQuery, with_values(demands[i], state), i + 1});
  const std::optional<Core> core = minimal_core(solver, std::move(clauses));
  if (!core) return std::nullopt;
  Contradiction found{state};
  for (const Clause& clause : *core) {
    if (clause.line > 0) found.core.push_back(clause.line - 1);
  }
  return found;
}

}  // namespace

std::optional<Contradiction> find_contradiction(Solver& solver, std::span<const std::string> states,
                                                const Formula& domain, const std::vector<Formula>& demands,
                                                const Formula& reach) {
  constexpr int kMostProposals = 200;
  const Solver::Timer timer(solver);
  const Formula all = conjunction({conjunction(demands), reach});
  std::vector<std::string> outputs = variables(all);
  std::erase_if(outputs, [&](const std::string& name) { return std::ranges::count(states, name) > 0; });

  std::vector<Formula> unserved{domain};
  for (int proposal = 0; proposal < kMostProposals; ++proposal) {
    const Answer state = solve_readably(solver, conjunction(unserved), states);
    if (state.verdict != Verdict::kSat) break;
    const Answer served = solve_readably(solver, with_values(all, state.witness), outputs);
    if (served.verdict == Verdict::kUnsat) return with_core(solver, state.witness, demands, reach);
    if (served.verdict == Verdict::kUnknown) break;
    unserved.push_back(negation(with_values(all, served.witness)));
  }
  return std::nullopt;
}

}  // namespace lpcheck
