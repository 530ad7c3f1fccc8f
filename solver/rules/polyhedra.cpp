#include "solver/rules/polyhedra.hpp"

#include <algorithm>

namespace lpcheck {

Polyhedra::Polyhedra(const Program& program)
    : program_(program), refs_(program.rule_refs()), frame_(SearchFrame::of(program)), rules_(refs_.size()) {
  for (const std::string& name : program.variables()) variables_.emplace(name, variables_.size());
  for (std::size_t v = 0; v < variables_.size(); ++v) direction_of({{v, 1}});
}

std::shared_ptr<Polyhedra> Polyhedra::of(const Program& program) {
  if (!program.assumptions.empty()) return nullptr;
  std::shared_ptr<Polyhedra> all(new Polyhedra(program));
  if (!all->add(domain_clauses(program), kNoRule, all->ranges_)) return nullptr;
  for (RuleNumber r = 0; r < all->refs_.size(); ++r) {
    Core clauses;
    add_rule_clauses(program, all->refs_[r], clauses);
    if (!all->add(clauses, r, all->rules_[r])) return nullptr;
  }
  return all;
}

std::size_t Polyhedra::direction_of(const Coefficients& sum) {
  if (const auto known = directions_.find(sum); known != directions_.end()) return known->second;
  const Rational& lead = sum.begin()->second;
  if (lead != 1) {
    Coefficients normalised;
    for (const auto& [variable, coefficient] : sum) normalised[variable] = coefficient / lead;
    const std::size_t direction = direction_of(normalised);
    return directions_[sum] = direction;
  }
  std::vector<double>& normal = normals_.emplace_back(variables_.size());
  for (const auto& [variable, coefficient] : sum) normal[variable] = coefficient.to_double();
  return directions_[sum] = normals_.size() - 1;
}

bool Polyhedra::add(const Core& clauses, RuleNumber rule, Polyhedron& polyhedron) {
  for (std::size_t c = 0; c < clauses.size(); ++c) {
    const Formula& predicate = clauses[c].predicate;
    if (predicate.kind == Formula::Kind::kTrue) continue;
    if (!is_half_space(predicate)) return false;
    const Atom& atom = predicate.atom;
    const Linear difference = atom.difference();
    Coefficients sum;
    for (const Term& term : difference.terms) sum[variables_.at(term.variable)] = term.coefficient;

    const Rational& lead = sum.begin()->second;
    const Relation relation = lead.sign() < 0 ? mirrored(atom.relation) : atom.relation;
    const Rational bound = -difference.constant / lead;
    const std::size_t direction = direction_of(sum);
    polyhedron.inequalities.push_back(
        {{normals_[direction], holds(relation, -1) ? 1 : -1, bound.to_double()}, rule, c});
    polyhedron.is_box = polyhedron.is_box && sum.size() == 1;
    auto side = std::ranges::find(polyhedron.sides, direction, &Side::direction);
    if (side == polyhedron.sides.end()) {
      const auto range = std::ranges::find(ranges_.sides, direction, &Side::direction);
      side = polyhedron.sides.insert(side, {direction, range == ranges_.sides.end() ? Interval{} : range->interval});
    }
    side->interval.intersect(Interval::where(relation, bound));
  }
  return true;
}

Verdict Polyhedra::alone(RuleNumber rule) const {
  const Polyhedron& own = rules_[rule];
  const auto is_empty = [](const Side& side) { return side.interval.empty(); };
  if (std::ranges::any_of(own.sides, is_empty) || std::ranges::any_of(ranges_.sides, is_empty)) return Verdict::kUnsat;
  if (own.is_box || (ranges_.sides.empty() && own.sides.size() <= 2)) return Verdict::kSat;
  return search(inequalities_of({rule})).verdict;
}

Verdict Polyhedra::both(RuleNumber a, RuleNumber b, const Solver& budget) {
  std::size_t directions = rules_[a].sides.size() + rules_[b].sides.size();
  for (const Side& first : rules_[a].sides) {
    for (const Side& second : rules_[b].sides) {
      if (first.direction != second.direction) continue;
      if (!first.interval.meets(second.interval)) return Verdict::kUnsat;
      --directions;
    }
  }
  // Independent directions take any values together. The variables are independent, and so are any two directions.
  if ((rules_[a].is_box && rules_[b].is_box) || (ranges_.sides.empty() && directions <= 2)) return Verdict::kSat;
  if (!witnessed_.empty() && witnessed_[a].test(b)) return Verdict::kSat;
  if (!budget.in_budget()) return Verdict::kUnknown;
  const Intersection common = search(inequalities_of({a, b}));
  if (common.verdict == Verdict::kSat) note_witness(common.point);
  return common.verdict;
}

/// A state in two rules is in hundreds of others, and settles every pair of them.
void Polyhedra::note_witness(const std::vector<double>& point) {
  const auto holds_point = [&](const Inequality& inequality) { return inequality.half_space.surely_holds(point); };
  Bits holding(rules_.size());
  for (std::size_t r = 0; r < rules_.size(); ++r) {
    if (std::ranges::all_of(rules_[r].inequalities, holds_point)) holding.set(r);
  }
  witnessed_.resize(rules_.size(), Bits(rules_.size()));
  holding.for_each([&](std::size_t rule) { witnessed_[rule] |= holding; });
}

std::vector<Polyhedra::Inequality> Polyhedra::inequalities_of(const RuleSet& rules) const {
  std::vector<Inequality> all = ranges_.inequalities;
  for (const RuleNumber rule : rules) std::ranges::copy(rules_[rule].inequalities, std::back_inserter(all));
  return all;
}

Intersection Polyhedra::search(const std::vector<Inequality>& inequalities) const {
  std::vector<RoundedHalfSpace> half_spaces;
  half_spaces.reserve(inequalities.size());
  for (const Inequality& inequality : inequalities) half_spaces.push_back(inequality.half_space);
  return intersect(half_spaces, frame_);
}

Polyhedra::Joint Polyhedra::together(const RuleSet& rules) const {
  const std::vector<Inequality> inequalities = inequalities_of(rules);
  const Intersection common = search(inequalities);
  Joint joint{common.verdict};
  for (const std::size_t i : common.clashing) {
    const Inequality& inequality = inequalities[i];
    Core clauses;
    if (inequality.rule == kNoRule) {
      clauses = domain_clauses(program_);
    } else {
      add_rule_clauses(program_, refs_[inequality.rule], clauses);
      if (std::ranges::count(joint.rules_of_core, inequality.rule) == 0) joint.rules_of_core.push_back(inequality.rule);
    }
    joint.core.push_back(std::move(clauses[inequality.clause]));
  }
  return joint;
}

}  // namespace lpcheck
