#include "solver/rules/rule_judge.hpp"

#include <algorithm>
#include <tuple>

#include "lib/interpret/calibration.hpp"
#include "lib/support/cache.hpp"
#include "lib/support/error.hpp"
#include "solver/rules/polyhedra.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostKnownCores = 4096;

/// About 20 MB for a cache of joint programs.
std::size_t cache_capacity(const Program& program) { return 5'000'000 / (program.neurons.size() + 24); }

/// Whether a state in the middle of the rule's bounds satisfies it, by the evaluator that would check Z3's witness.
bool holds_in_own_box(const Formula& rule, const Domain& domain) {
  std::optional<Box> box = Box::of(rule);
  if (!box || !domain.is_box) return false;
  box->intersect(domain.ranges);
  if (box->empty()) return false;
  Point state;
  for (const std::string& variable : variables(rule)) state[variable] = 0;
  for (const auto& [variable, side] : box->sides()) {
    const Rational low = side.low ? side.low->value : side.high.value().value - 2;
    state[variable] = (low + (side.high ? side.high->value : low + 2)) / 2;
  }
  return holds(domain.formula, state) && holds(rule, state);
}

/// A bit for each variable that the box bounds. Several variables may share one.
std::uint64_t bounded_variables(const Box& box, const std::map<std::string, std::size_t>& numbers) {
  std::uint64_t bits = 0;
  for (const auto& side : box.sides()) bits |= std::uint64_t{1} << (numbers.at(side.first) % 64);
  return bits;
}

}  // namespace

RuleJudge::RuleJudge(const Program& program, Solver& solver, Engine engine)
    : program_(program),
      solver_(solver),
      engine_(engine),
      domain_(program),
      refs_(program.rule_refs()),
      switches_(refs_.size() + 1) {
  const Solver::Timer timer(solver);
  if (engine == Engine::kAuto && is_calibrated(program)) polyhedra_ = Polyhedra::of(program);
  std::map<std::string, std::size_t> numbers;
  for (const std::string& variable : domain_.variables) numbers.emplace(variable, numbers.size());
  for (RuleNumber r = 0; r < refs_.size(); ++r) {
    Verdict verdict = polyhedra_ ? polyhedra_->alone(r) : Verdict::kUnknown;
    if (verdict == Verdict::kUnknown && solver.in_budget()) {
      const bool is_witnessed = engine == Engine::kAuto && holds_in_own_box(formula(r), domain_);
      verdict = is_witnessed ? Verdict::kSat : solver.check(domain_.with(formula(r)));
    }
    const auto& reduced = reduced_.emplace_back(polyhedra_ ? formula(r) : reduce_formula(solver, domain_, formula(r)));
    auto& box = boxes_.emplace_back(reduced && engine == Engine::kAuto ? Box::of(*reduced) : std::nullopt);
    bounded_.push_back(box ? bounded_variables(*box, numbers) : 0);
    if (box) box->intersect(domain_.ranges);
    if (box && verdict == (box->empty() ? Verdict::kSat : Verdict::kUnsat)) {
      throw SelfCheckError("Z3 and the box of a rule disagree on whether it is empty");
    }
    verdicts_.alone.push_back(verdict);
  }
}

Verdict RuleJudge::both(RuleNumber a, RuleNumber b) {
  if (polyhedra_ && alone(a) == Verdict::kSat && alone(b) == Verdict::kSat) {
    if (const Verdict verdict = polyhedra_->both(a, b, solver_); verdict != Verdict::kUnknown) return verdict;
  }
  const std::optional<Box>& first = boxes_[a];
  const std::optional<Box>& second = boxes_[b];
  if (first && second) {
    const bool are_unrelated = (bounded_[a] & bounded_[b]) == 0 && !first->empty() && !second->empty();
    if (!are_unrelated && !first->meets(*second)) return Verdict::kUnsat;
    if (domain_.is_box) return Verdict::kSat;
  }
  return ask_z3({a, b});
}

const PairVerdicts& RuleJudge::pairs() {
  if (!clashes_.empty()) return verdicts_;
  const Solver::Timer timer(solver_);
  clashes_.assign(refs_.size(), Bits(refs_.size()));
  for (RuleNumber a = 0; a < refs_.size(); ++a) {
    for (RuleNumber b = a + 1; b < refs_.size(); ++b) {
      if (refs_[a].neuron == refs_[b].neuron || alone(a) == Verdict::kUnsat || alone(b) == Verdict::kUnsat) continue;
      ++verdicts_.total;
      const Verdict verdict = both(a, b);
      if (verdict == Verdict::kUnknown) verdicts_.unknown.emplace_back(a, b);
      if (verdict != Verdict::kUnsat) continue;
      verdicts_.conflicting.emplace_back(a, b);
      clashes_[a].set(b);
      clashes_[b].set(a);
    }
  }
  return verdicts_;
}

ConflictJudge::JointChecks RuleJudge::joint_checks() {
  if (engine_ == Engine::kZ3) return JointChecks::kAll;
  const bool all_boxes = std::ranges::all_of(boxes_, [](const auto& box) { return box.has_value(); });
  return all_boxes && domain_.is_box ? JointChecks::kNone : JointChecks::kWithoutPairConflict;
}

/// Non-empty boxes share a point exactly when every two of them do.
bool RuleJudge::are_boxes(const RuleSet& rules) const {
  return engine_ == Engine::kAuto && domain_.is_box &&
         std::ranges::all_of(rules, [&](RuleNumber rule) { return boxes_[rule].has_value(); });
}

/// The empty rule or conflicting pair that deletion in source order leaves; none if there is neither.
RuleSet RuleJudge::last_small_core(const RuleSet& rules) const {
  Bits later(refs_.size());
  for (std::size_t i = rules.size(); i-- > 0; later.set(rules[i])) {
    if (alone(rules[i]) == Verdict::kUnsat) return {rules[i]};
    if (clashes_[rules[i]].count_both(later) == 0) continue;
    return {rules[i],
            *std::find_if(rules.rbegin(), rules.rend(), [&](RuleNumber other) { return clash(rules[i], other); })};
  }
  return {};
}

std::uint64_t RuleJudge::clashes_among(const RuleSet& rules) {
  std::ignore = pairs();
  Bits all(refs_.size());
  for (const RuleNumber rule : rules) all.set(rule);
  std::uint64_t twice = 0;
  for (const RuleNumber rule : rules) twice += clashes_[rule].count_both(all);
  return twice / 2;
}

Verdict RuleJudge::decide(const RuleSet& rules) {
  if (engine_ == Engine::kAuto) {
    std::ignore = pairs();
    if (!last_small_core(rules).empty()) return Verdict::kUnsat;
    if (are_boxes(rules)) return Verdict::kSat;
  }
  return cached(decided_, rules, cache_capacity(program_), [&] {
    if (polyhedra_) return decide_polyhedra(rules);
    const auto is_part = [&](const RuleSet& known) { return std::ranges::includes(rules, known); };
    return std::ranges::any_of(large_cores_, is_part) ? Verdict::kUnsat : ask_z3(rules);
  });
}

Verdict RuleJudge::decide_polyhedra(const RuleSet& rules) {
  const Solver::Timer timer(solver_);
  if (!solver_.in_budget()) return Verdict::kUnknown;
  const Polyhedra::Joint& joint = polyhedra_->together(rules);
  if (joint.verdict != Verdict::kUnknown) return joint.verdict;
  return ask_z3(joint.rules_of_core) == Verdict::kUnsat ? Verdict::kUnsat : ask_z3(rules);
}

RuleSet RuleJudge::core(const RuleSet& rules) {
  if (are_boxes(rules)) {
    std::ignore = pairs();
    return last_small_core(rules);
  }
  return cached(core_of_, rules, cache_capacity(program_), [&] {
    const Solver::Timer timer(solver_);
    RuleSet kept = rules;
    if (polyhedra_) {
      std::ignore = pairs();
      if (RuleSet small = last_small_core(rules); !small.empty()) return small;
      const Polyhedra::Joint& joint = polyhedra_->together(rules);
      if (joint.verdict == Verdict::kUnsat) return joint.rules_of_core;
      if (ask_z3(joint.rules_of_core) == Verdict::kUnsat) kept = joint.rules_of_core;
    }
    for (const RuleNumber rule : RuleSet(kept)) {
      RuleSet rest = kept;
      std::erase(rest, rule);
      if (decide(rest) == Verdict::kUnsat) kept = std::move(rest);
    }
    const bool worth_keeping = engine_ == Engine::kAuto && kept.size() > 2 && large_cores_.size() < kMostKnownCores;
    if (worth_keeping && std::ranges::count(large_cores_, kept) == 0) large_cores_.push_back(kept);
    return kept;
  });
}

Verdict RuleJudge::ask_z3(const RuleSet& rules) {
  std::vector<std::size_t> assumed;
  const auto assume = [&](std::optional<std::size_t>& known, const Formula& part) {
    if (!known) known = solver_.remember(part);
    assumed.push_back(*known);
  };
  assume(switches_.back(), domain_.formula);
  for (const RuleNumber rule : rules) assume(switches_[rule], formula(rule));
  return solver_.check_together(assumed);
}

std::optional<Formula> RuleJudge::reduced_joint(const RuleSet& rules) {
  if (are_boxes(rules)) {
    Box common;
    for (const RuleNumber rule : rules) {
      if (const std::optional<Box>& box = boxes_[rule]) common.intersect(*box);
    }
    return common.to_formula(domain_.variables, domain_.ranges);
  }
  std::vector<Formula> parts;
  for (const RuleNumber rule : rules) parts.push_back(reduced_[rule].value_or(formula(rule)));
  if (polyhedra_) return flattened(conjunction(std::move(parts)));
  return reduce_formula(solver_, domain_, conjunction(std::move(parts)));
}

std::optional<Core> RuleJudge::clashing_predicates(const RuleSet& rules) {
  if (polyhedra_ && rules.size() > 2) {
    if (const Polyhedra::Joint& joint = polyhedra_->together(rules); joint.verdict == Verdict::kUnsat) {
      Core core = polyhedra_->core_of(joint);
      // The cores of other slabs are too large for Z3, and rest on their certificate of Farkas's alone.
      if (!promised_conflict_rate(program_)) return core;
      const Verdict confirmed = solver_.check(polyhedra_->over_axes(core));
      if (confirmed == Verdict::kSat) throw SelfCheckError("Z3 finds a state in rules that were judged to conflict");
      return confirmed == Verdict::kUnsat ? std::optional(std::move(core)) : std::nullopt;
    }
  }
  Core clauses = domain_clauses(program_);
  for (const RuleNumber rule : rules) add_rule_clauses(program_, refs_[rule], clauses);
  return minimal_core(solver_, std::move(clauses));
}

}  // namespace lpcheck
