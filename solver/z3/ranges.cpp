#include "solver/z3/ranges.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

Relation non_strict(Relation relation) {
  return relation == Relation::kLess      ? Relation::kLessEqual
         : relation == Relation::kGreater ? Relation::kGreaterEqual
                                          : relation;
}

/// Sets one end of the range: the upper for a `direction` of 1, the lower for -1. False if undecided.
/// A non-empty convex set has the same supremum as its closure, and is unbounded exactly when it contains a ray.
bool find_end(Solver& solver, const std::vector<Atom>& atoms, const std::string& variable, int direction,
              std::optional<Bound>& end) {
  const Linear objective = Linear::of(variable).times(direction);
  std::vector<Formula> exact;
  std::vector<Formula> closure;
  std::vector<Formula> ray{comparison({objective, Relation::kGreater, {}})};
  for (const Atom& atom : atoms) {
    exact.push_back(comparison(atom));
    closure.push_back(comparison({atom.left, non_strict(atom.relation), atom.right}));
    ray.push_back(comparison({{atom.difference().terms, 0}, non_strict(atom.relation), {}}));
  }
  const Verdict unbounded = solver.check(conjunction(ray));
  if (unbounded != Verdict::kUnsat) return unbounded == Verdict::kSat;
  const auto greatest = solver.maximum(conjunction(closure), objective);
  if (!greatest) return false;
  exact.push_back(comparison(variable, Relation::kEqual, *greatest * direction));
  const Verdict reached = solver.check(conjunction(exact));
  end = Bound{*greatest * direction, reached == Verdict::kSat};
  return reached != Verdict::kUnknown;
}

}  // namespace

bool mentions(const Atom& atom, const std::string& variable) {
  return std::ranges::count(atom.left.terms, variable, &Term::variable) > 0 ||
         std::ranges::count(atom.right.terms, variable, &Term::variable) > 0;
}

std::optional<Interval> convex_range(Solver& solver, const std::vector<Atom>& atoms, const std::string& variable) {
  const Solver::Timer timer(solver);
  Interval range;
  bool tied = false;
  for (const Atom& atom : atoms) {
    if (!mentions(atom, variable) || std::ranges::count(atom.difference().terms, variable, &Term::variable) == 0)
      continue;
    const auto threshold = as_threshold(atom);
    if (threshold) range.intersect(Interval::where(threshold->relation, threshold->value));
    tied = tied || !threshold;
  }
  if (!tied) return range;
  range = {};
  const bool found =
      find_end(solver, atoms, variable, -1, range.low) && find_end(solver, atoms, variable, 1, range.high);
  return found ? std::optional(range) : std::nullopt;
}

/// Each state outside the range so far lies in a convex piece of the formula, whose own range is then included.
/// There are finitely many pieces, and the last check proves that nothing lies outside.
std::optional<Interval> range_of(Solver& solver, const Formula& formula, const std::string& variable) {
  const Solver::Timer timer(solver);
  std::optional<Interval> range;
  while (true) {
    const Formula outside = range ? negation(range->to_formula(variable)) : constant(true);
    const Answer answer = solver.solve(conjunction({formula, outside}));
    if (answer.verdict != Verdict::kSat) return answer.verdict == Verdict::kUnsat ? range : std::nullopt;
    const auto piece = convex_range(solver, implicant(formula, answer.witness), variable);
    if (!piece) return std::nullopt;
    if (range) {
      range->include(*piece);
    } else {
      range = piece;
    }
  }
}

}  // namespace lpcheck
