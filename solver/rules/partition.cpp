#include "solver/rules/partition.hpp"

#include <algorithm>

#include "lib/interpret/calibration.hpp"
#include "lib/support/error.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck {
namespace {

std::optional<Point> common_state(RuleJudge& judge, RuleNumber a, RuleNumber b) {
  if (!judge.solver().in_budget()) return std::nullopt;
  const Domain& domain = judge.domain();
  const Answer answer =
      solve_readably(judge.solver(), domain.with(conjunction({judge.formula(a), judge.formula(b)})), domain.variables);
  if (answer.verdict == Verdict::kUnsat) throw SelfCheckError("Z3 finds no state in two boxes that meet");
  return answer.verdict == Verdict::kSat ? std::optional(answer.witness) : std::nullopt;
}

Partition check_partition(RuleJudge& judge, const Neuron& neuron, RuleNumber first) {
  Partition partition;
  const bool is_calibrated = lpcheck::is_calibrated(judge.program());
  const auto end = static_cast<RuleNumber>(first + neuron.rules.size());
  for (RuleNumber a = first; a < end; ++a) {
    if (judge.alone(a) == Verdict::kUnknown || !judge.reduced(a)) ++partition.undecided;
    if (judge.alone(a) == Verdict::kUnsat) {
      partition.unsatisfiable.push_back({a - first, judge.clashing_predicates({a})});
      continue;
    }
    for (RuleNumber b = a + 1; b < end && !is_calibrated; ++b) {
      const Verdict verdict = judge.alone(b) == Verdict::kUnsat ? Verdict::kUnsat : judge.both(a, b);
      if (verdict == Verdict::kUnknown) ++partition.undecided;
      if (verdict == Verdict::kSat) partition.overlaps.push_back({a - first, b - first, common_state(judge, a, b)});
    }
  }
  if (is_calibrated) return partition;
  partition.gap = solve_readably(judge.solver(), judge.domain().with(no_rule_of(neuron)), judge.domain().variables);
  if (partition.gap.verdict == Verdict::kUnknown) ++partition.undecided;
  return partition;
}

}  // namespace

std::vector<Partition> check_partitions(RuleJudge& judge) {
  const Solver::Timer timer(judge.solver());
  std::vector<Partition> partitions;
  RuleNumber first = 0;
  for (const Neuron& neuron : judge.program().neurons) {
    partitions.push_back(check_partition(judge, neuron, first));
    first += static_cast<RuleNumber>(neuron.rules.size());
  }
  return partitions;
}

Formula no_rule_of(const Neuron& neuron) {
  std::vector<Formula> rules;
  rules.reserve(neuron.rules.size());
  for (const Rule& rule : neuron.rules) rules.push_back(rule.formula);
  return negation(disjunction(std::move(rules)));
}

bool can_never_conflict(RuleJudge& judge) {
  const Program& program = judge.program();
  const auto matters = [&](RuleNumber rule) {
    const std::vector<When>& whens = program.neurons[judge.refs()[rule].neuron].whens;
    return whens.empty() || std::ranges::count(whens, judge.refs()[rule].rule, &When::rule) > 0;
  };
  bool all_boxes = judge.domain().is_box;
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) {
    if (!matters(r)) continue;
    const std::optional<Formula>& reduced = judge.reduced(r);
    if (judge.alone(r) != Verdict::kSat || !reduced) return false;
    all_boxes = all_boxes && Box::of(*reduced);
  }
  const auto both_matter = [&](const auto& pair) { return matters(pair.first) && matters(pair.second); };
  return (all_boxes || program.neurons.size() <= 2) && judge.pairs().unknown.empty() &&
         std::ranges::none_of(judge.pairs().conflicting, both_matter);
}

}  // namespace lpcheck
