#include "solver/rules/polyhedra.hpp"

#include <algorithm>
#include <cmath>

#include "lib/interpret/shared_axes.hpp"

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
  if (!all->ranges_.sides.empty()) return all;
  all->search_along_axes();
  all->prepare_exchange();
  return all;
}

/// A sum of the axes depends on the state only through them, and they take any values together. So the search may hold
/// all but one variable of each at zero. That is checked exactly, since the axes are only a hint.
void Polyhedra::search_along_axes() {
  const std::vector<std::vector<Rational>> axes = stored_axes(program_);
  std::vector<std::size_t> own;
  for (const std::vector<Rational>& axis : axes) {
    const auto is_its_own = [&](std::size_t v) {
      return std::ranges::all_of(axes, [&](const auto& other) { return (other[v].sign() != 0) == (&other == &axis); });
    };
    std::size_t variable = 0;
    while (variable < axis.size() && !is_its_own(variable)) ++variable;
    if (variable == axis.size()) return;
    own.push_back(variable);
  }
  if (axes.empty()) return;
  for (const auto& [direction, sum] : written_) {
    std::vector<Rational> rest(variables_.size());
    for (const auto& [variable, coefficient] : sum) rest[variable] = coefficient;
    for (std::size_t a = 0; a < axes.size(); ++a) {
      const Rational loading = rest[own[a]] / axes[a][own[a]];
      for (std::size_t v = 0; v < rest.size(); ++v) {
        if (axes[a][v].sign() != 0) rest[v] = rest[v] - loading * axes[a][v];
      }
    }
    if (std::ranges::any_of(rest, [](const Rational& part) { return part.sign() != 0; })) return;
  }
  const auto keep_own = [&](std::vector<double>& values) {
    const std::vector<double> all = values;
    std::ranges::transform(own, values.begin(), [&](std::size_t v) { return all[v]; });
  };
  std::ranges::for_each(normals_, keep_own);
  for (std::vector<double>* values : {&frame_.centre, &frame_.unit}) {
    keep_own(*values);
    values->resize(own.size());
  }
  for (Polyhedron& rule : rules_) {
    for (Inequality& each : rule.inequalities) each.half_space.normal = each.half_space.normal.first(own.size());
  }
  axis_variables_ = own;
}

void Polyhedra::prepare_exchange() {
  std::vector<std::vector<double>> normals;
  half_widths_.resize(program_.neurons.size());
  for (RuleNumber r = 0, first = 0; r < rules_.size(); ++r) {
    if (refs_[r].rule == 0) first = r;
    const std::vector<Inequality>& sides = rules_[r].inequalities;
    if (sides.empty() && rules_[first].inequalities.empty()) continue;
    const bool is_slab =
        sides.size() == 2 && rules_[r].sides.size() == 1 && sides[0].half_space.outward != sides[1].half_space.outward;
    if (!is_slab || rules_[first].sides.empty() || rules_[first].sides[0].direction != rules_[r].sides[0].direction)
      return;
    if (r != first) continue;
    const double half_width = half_widths_[refs_[r].neuron] =
        std::abs(sides[0].half_space.bound - sides[1].half_space.bound) / 2;
    if (!(half_width > 0)) return;
    const std::span<const double> normal = sides[0].half_space.normal;
    for (double& part : normals.emplace_back(normal.begin(), normal.end())) part /= half_width;
  }
  exchange_ = std::make_unique<SlabExchange>(normals);
  if (!exchange_->is_usable()) exchange_.reset();
}

/// For one rule of each neuron. Whatever the exchange finds is checked as any other search's result is.
Intersection Polyhedra::search_by_exchange(const RuleSet& rules, const std::vector<Inequality>& inequalities) {
  constexpr double kClearance = 1e-6;
  std::vector<RoundedHalfSpace> half_spaces;
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Inequality& each : inequalities) {
    half_spaces.push_back(each.half_space);
    (each.half_space.outward > 0 ? highs : lows)
        .push_back(each.half_space.bound / half_widths_[refs_[each.rule].neuron]);
  }
  for (std::size_t n = 0; n < rules.size(); ++n) {
    if (refs_[rules[n]].neuron != n) return {};
  }
  const double depth = exchange_->solve(lows, highs, -kClearance);
  Intersection common;
  if (depth < 0) {
    common.point = exchange_->point();
    if (std::ranges::all_of(half_spaces, [&](const RoundedHalfSpace& half) { return half.surely_holds(common.point); }))
      common.verdict = Verdict::kSat;
  } else if (depth > 0) {
    for (const std::size_t side : exchange_->tight_sides()) {
      const bool is_in_order = half_spaces[side - side % 2].outward < 0;
      common.clashing.push_back(is_in_order ? side : side ^ 1U);
    }
    if (surely_exclude(half_spaces, common.clashing)) common.verdict = Verdict::kUnsat;
  }
  return common;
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
    // With the sum on the left, no coefficient is negated.
    const Atom& written = predicate.atom;
    const Atom atom =
        written.left.terms.empty() ? Atom{written.right, mirrored(written.relation), written.left} : written;
    const Linear difference = atom.difference();
    Coefficients sum;
    for (const Term& term : difference.terms) sum[variables_.at(term.variable)] = term.coefficient;

    const Rational& lead = sum.begin()->second;
    const Relation relation = lead.sign() < 0 ? mirrored(atom.relation) : atom.relation;
    const Rational bound = -difference.constant / lead;
    const std::size_t direction = direction_of(sum);
    written_.try_emplace(direction, sum);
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

const Polyhedra::Joint& Polyhedra::together(const RuleSet& rules) {
  if (rules == last_rules_ && last_joint_.verdict != Verdict::kUnknown) return last_joint_;
  const std::vector<Inequality> inequalities = inequalities_of(rules);
  Intersection common;
  if (exchange_ && rules.size() == program_.neurons.size()) common = search_by_exchange(rules, inequalities);
  if (common.verdict == Verdict::kUnknown) common = search(inequalities);
  last_rules_ = rules;
  Joint& joint = last_joint_ = {common.verdict};
  for (const std::size_t i : common.clashing) {
    const auto& [half_space, rule, clause] = inequalities[i];
    joint.clashing.emplace_back(rule, clause);
    if (rule != kNoRule && std::ranges::count(joint.rules_of_core, rule) == 0) joint.rules_of_core.push_back(rule);
  }
  return joint;
}

Core Polyhedra::core_of(const Joint& joint) const {
  Core core;
  for (const auto& [rule, clause] : joint.clashing) {
    Core clauses = rule == kNoRule ? domain_clauses(program_) : Core();
    if (rule != kNoRule) add_rule_clauses(program_, refs_[rule], clauses);
    core.push_back(std::move(clauses[clause]));
  }
  return core;
}

Formula Polyhedra::over_axes(const Core& core) const {
  const auto is_left_out = [&](const Term& term) {
    return !axis_variables_.empty() && std::ranges::count(axis_variables_, variables_.at(term.variable)) == 0;
  };
  std::vector<Formula> predicates;
  for (const Clause& clause : core) {
    Atom atom = clause.predicate.atom;
    for (Linear* side : {&atom.left, &atom.right}) std::erase_if(side->terms, is_left_out);
    predicates.push_back(comparison(atom));
  }
  return conjunction(std::move(predicates));
}

}  // namespace lpcheck
