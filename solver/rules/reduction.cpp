#include "solver/rules/reduction.hpp"

#include <algorithm>

#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class Pruner {
 public:
  Pruner(Solver& solver, const Domain& domain, const Formula& original)
      : solver_(solver), domain_(domain), original_(original), current_(flattened(original)) {}

  Formula run() && {
    do {
      current_ = flattened(current_);
    } while (prune(current_));
    return map_atoms(current_, [](const Atom& atom) {
      return comparison(as_threshold(atom) ? atom.normalised()
                                           : Atom{tidy(atom.left), atom.relation, tidy(atom.right)});
    });
  }

 private:
  static Linear tidy(const Linear& sum) { return Atom{sum}.difference(); }

  /// Tries `true` and `false` in place of the part, and then of each of its operands.
  bool prune(Formula& part) {
    if (part.kind == Formula::Kind::kTrue || part.kind == Formula::Kind::kFalse) return false;
    if (!solver_.in_budget()) return false;
    Formula kept = std::move(part);
    for (const bool value : {false, true}) {
      part = constant(value);
      if (solver_.check(domain_.with(differ(original_, current_))) == Verdict::kUnsat) return true;
    }
    part = std::move(kept);
    bool pruned = false;
    for (Formula& operand : part.operands) pruned = prune(operand) || pruned;
    return pruned;
  }

  Solver& solver_;
  const Domain& domain_;
  const Formula& original_;
  Formula current_;
};

/// Then the two are equal as they are written, and there is nothing to prove.
bool have_same_conjuncts(const Formula& a, const Formula& b) {
  const auto atoms_of = [](const Formula& formula) {
    std::vector<Formula> parts = conjuncts(formula);
    for (Formula& part : parts) part.spelling = Formula::Spelling::kPlain;
    return parts;
  };
  const std::vector<Formula> first = atoms_of(a);
  const std::vector<Formula> second = atoms_of(b);
  return std::is_permutation(first.begin(), first.end(), second.begin(), second.end());
}

}  // namespace

std::optional<Formula> reduce_formula(Solver& solver, const Domain& domain, const Formula& formula) {
  const Solver::Timer timer(solver);
  if (!solver.in_budget()) return std::nullopt;
  Formula reduced = Box::of(formula) ? formula : Pruner(solver, domain, formula).run();
  if (const auto box = Box::of(reduced)) {
    const bool ruled_out = !domain.is_box && solver.check(domain.with(reduced)) == Verdict::kUnsat;
    reduced = ruled_out ? constant(false) : box->to_formula(domain.variables, domain.ranges);
  }
  if (have_same_conjuncts(formula, reduced)) return reduced;
  const Verdict differs = solver.check(domain.with(differ(formula, reduced)));
  if (differs == Verdict::kSat) throw SelfCheckError("a reduced rule differs from the original");
  return differs == Verdict::kUnsat ? std::optional(reduced) : std::nullopt;
}

}  // namespace lpcheck
