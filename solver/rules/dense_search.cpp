#include "solver/rules/dense_search.hpp"

#include <algorithm>
#include <cmath>

#include "lib/interpret/bands.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

bool is_dense(const Formula& formula) {
  constexpr std::size_t kLongSum = 8;
  constexpr std::size_t kMostTerms = 200;
  std::size_t terms = 0;
  for_each_atom(formula, [&](const Atom& atom) {
    const std::size_t own = atom.left.terms.size() + atom.right.terms.size();
    if (own >= kLongSum) terms += own;
  });
  return terms > kMostTerms;
}

DenseSearch::DenseSearch(Solver& solver, const Program& program) : solver_(solver), frame_(SearchFrame::of(program)) {
  for (const std::string& name : program.variables()) variables_.emplace(name, variables_.size());
}

DenseSearch::Result DenseSearch::solve(const Core& clauses, std::uint64_t seed) {
  const Solver::Timer timer(solver_);
  SearchFrame frame = frame_;
  Random random(seed);
  for (std::size_t v = 0; seed > 0 && v < frame.centre.size(); ++v) frame.centre[v] += random.normal() * frame.unit[v];
  Branch whole;
  for (const Clause& clause : clauses) add(clause, whole);
  return search(whole, frame);
}

void DenseSearch::add(const Clause& clause, Branch& branch) const {
  for (const Formula& part : conjuncts(flattened(clause.predicate))) {
    const Atom& atom = part.atom;
    if (is_half_space(part)) {
      const Linear sum = atom.difference();
      Inequality& added =
          branch.inequalities.emplace_back(Inequality{clause, std::vector<double>(variables_.size()),
                                                      holds(atom.relation, -1) ? 1 : -1, (-sum.constant).to_double()});
      added.clause.predicate = part;
      for (const Term& term : sum.terms) added.normal[variables_.at(term.variable)] = term.coefficient.to_double();
    } else {
      branch.others.push_back(part);
    }
  }
}

DenseSearch::Result DenseSearch::search(const Branch& branch, const SearchFrame& frame) {
  if (!solver_.in_budget()) return {};
  Result found = meet(branch.inequalities, frame);
  if (found.verdict != Verdict::kSat) return found;
  const auto broken =
      std::ranges::find_if(branch.others, [&](const Formula& part) { return !holds(part, found.witness); });
  if (broken == branch.others.end()) return found;
  if (broken->kind != Formula::Kind::kOr) {
    std::vector<Formula> parts = branch.others;
    for (const Inequality& inequality : branch.inequalities) parts.push_back(inequality.clause.predicate);
    return ask_z3(conjunction(std::move(parts)));
  }

  Verdict verdict = Verdict::kUnsat;
  for (const Formula& choice : broken->operands) {
    Branch narrower = branch;
    narrower.others.erase(narrower.others.begin() + (broken - branch.others.begin()));
    add({.predicate = choice}, narrower);
    found = search(narrower, frame);
    if (found.verdict == Verdict::kSat) return found;
    if (found.verdict == Verdict::kUnknown) verdict = Verdict::kUnknown;
  }
  return {verdict};
}

DenseSearch::Result DenseSearch::meet(const std::vector<Inequality>& inequalities, const SearchFrame& frame) {
  // In the frame's units. A point this far inside can be written with few digits.
  constexpr double kRoom = 0.01;
  std::vector<RoundedHalfSpace> exact;
  std::vector<RoundedHalfSpace> narrowed;
  std::vector<Formula> predicates;
  for (const auto& [clause, normal, outward, bound] : inequalities) {
    double length = 0;
    for (std::size_t v = 0; v < normal.size(); ++v) length = std::hypot(length, normal[v] * frame.unit[v]);
    exact.push_back({normal, outward, bound});
    narrowed.push_back({normal, outward, bound - outward * kRoom * length});
    predicates.push_back(clause.predicate);
  }
  const Formula all = conjunction(std::move(predicates));
  const Intersection common = intersect(exact, frame);
  if (common.verdict == Verdict::kSat) {
    const Intersection roomy = intersect(narrowed, frame);
    const std::optional<Point> point = short_point(roomy.verdict == Verdict::kSat ? roomy.point : common.point, all);
    return point ? Result{Verdict::kSat, *point} : ask_z3(all);
  }

  Core core;
  std::vector<Formula> clashing;
  for (const std::size_t i : common.clashing) clashing.push_back(core.emplace_back(inequalities[i].clause).predicate);
  if (common.verdict == Verdict::kUnsat) return {Verdict::kUnsat, {}, core};
  if (solver_.check(conjunction(std::move(clashing))) != Verdict::kUnsat) return ask_z3(all);
  return {Verdict::kUnsat, {}, minimal_core(solver_, core)};
}

std::optional<Point> DenseSearch::short_point(const std::vector<double>& values, const Formula& formula) const {
  for (const int digits : {3, 4, 6, 9, 17}) {
    Point point;
    for (const auto& [name, v] : variables_) point[name] = Rational::of_decimal(significant(values[v], digits));
    if (holds(formula, point)) return point;
  }
  return std::nullopt;
}

DenseSearch::Result DenseSearch::ask_z3(const Formula& formula) {
  Answer answer = solver_.solve(formula);
  for (const auto& [name, v] : variables_) answer.witness.try_emplace(name);
  return {answer.verdict, std::move(answer.witness)};
}

}  // namespace lpcheck
