#include "solver/z3/witness.hpp"

#include <algorithm>
#include <set>

#include "lib/support/error.hpp"
#include "lib/support/random.hpp"
#include "solver/z3/ranges.hpp"

namespace lpcheck {
namespace {

/// The flat formula without its boundaries.
Formula interior(const Formula& flat) {
  return flattened(map_atoms(flat, [](Atom atom) {
    if (atom.relation == Relation::kEqual) return constant(false);
    if (atom.relation == Relation::kLessEqual) atom.relation = Relation::kLess;
    if (atom.relation == Relation::kGreaterEqual) atom.relation = Relation::kGreater;
    return comparison(std::move(atom));
  }));
}

std::vector<Formula> alternatives(const Formula& part) {
  if (part.kind == Formula::Kind::kOr) return part.operands;
  if (part.kind != Formula::Kind::kAtom || part.atom.relation != Relation::kNotEqual) return {};
  return {comparison({part.atom.left, Relation::kLess, part.atom.right}),
          comparison({part.atom.left, Relation::kGreater, part.atom.right})};
}

/// A convex piece of a satisfiable flat formula: of each choice, the first alternative that can hold.
std::optional<std::vector<Atom>> choose_piece(Solver& solver, const Formula& flat, Random* random) {
  std::vector<Formula> parts = conjuncts(flat);
  std::vector<Atom> atoms;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    std::vector<Formula> choices = alternatives(parts[i]);
    if (choices.empty()) {
      if (parts[i].kind == Formula::Kind::kAtom) atoms.push_back(parts[i].atom);
      continue;
    }
    if (random != nullptr) random->shuffle(choices);
    const auto chosen = std::ranges::find_if(choices, [&](const Formula& choice) {
      parts[i] = choice;
      return solver.in_budget() && solver.check(conjunction(parts)) == Verdict::kSat;
    });
    if (chosen == choices.end()) return std::nullopt;
    std::ranges::copy(conjuncts(*chosen), std::back_inserter(parts));
  }
  return atoms;
}

std::optional<Point> choose_point(Solver& solver, const Formula& formula, std::span<const std::string> variables,
                                  Random* random) {
  const Formula flat = flattened(formula);
  const Formula inside = interior(flat);
  auto atoms = choose_piece(solver, solver.check(inside) == Verdict::kSat ? inside : flat, random);
  if (!atoms) return std::nullopt;
  Point point;
  for (const std::string& variable : variables) {
    if (!solver.in_budget()) return std::nullopt;
    const auto range = convex_range(solver, *atoms, variable);
    if (!range) return std::nullopt;
    const Rational value = range->simple_point(random != nullptr ? random->uniform(0.05, 0.95) : 0.5);
    point[variable] = value;
    for (Atom& atom : *atoms) {
      if (mentions(atom, variable)) atom = atom.given(variable, value);
    }
  }
  if (!holds(formula, point)) throw SelfCheckError("a chosen witness does not satisfy its formula");
  return point;
}

}  // namespace

Answer solve_readably(Solver& solver, const Formula& formula, std::span<const std::string> variables) {
  const Solver::Timer timer(solver);
  Answer answer = solver.solve(formula);
  if (answer.verdict != Verdict::kSat) return answer;
  for (const std::string& variable : variables) answer.witness.try_emplace(variable);
  // Out of budget, Z3's own witness is less readable but just as true.
  if (auto point = choose_point(solver, formula, variables, nullptr)) answer.witness = std::move(*point);
  return answer;
}

std::vector<Point> varied_witnesses(Solver& solver, const Formula& formula, std::span<const std::string> variables,
                                    const Point& first, std::size_t count) {
  constexpr std::size_t kMostRepeats = 50;
  const Solver::Timer timer(solver);
  std::vector<Point> points{first};
  std::set<Point> seen{first};
  Random random(0);
  for (std::size_t repeats = 0; points.size() < count && repeats < kMostRepeats;) {
    const auto point = choose_point(solver, formula, variables, &random);
    if (!point) break;
    repeats = seen.insert(*point).second ? 0 : repeats + 1;
    if (repeats == 0) points.push_back(*point);
  }
  return points;
}

}  // namespace lpcheck
