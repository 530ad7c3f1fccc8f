#include "solver/rules/rounding_losses.hpp"

#include "solver/rules/new_conflict.hpp"
#include "solver/rules/partition.hpp"

namespace lpcheck {
namespace {

using Losses = std::vector<RoundingLoss>;

/// Of three rules or more. Nothing if the search is given up.
std::optional<Losses> joint_losses(RuleJudge& exact, RuleJudge& rounded, std::optional<std::size_t> most_regions) {
  for (const bool begins : {true, false}) {
    const NewConflict found = find_new_conflict(begins ? exact : rounded, begins ? rounded : exact, most_regions);
    if (found.verdict == Verdict::kUnknown) return std::nullopt;
    if (found.verdict == Verdict::kUnsat) continue;
    RoundingLoss loss{RoundingLoss::Kind::kConflict, begins};
    for (const RuleNumber rule : found.rules) loss.rules.push_back(exact.refs()[rule]);
    return Losses{loss};
  }
  return Losses();
}

/// Whether pairs of rules settle every joint program, as they do among boxes.
bool pairs_decide(const RuleJudge& judge) {
  bool all_boxes = judge.domain().is_box;
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) {
    const std::optional<Formula>& reduced = judge.reduced(r);
    all_boxes = all_boxes && reduced && Box::of(*reduced);
  }
  return all_boxes || judge.program().neurons.size() <= 2;
}

}  // namespace

std::optional<std::vector<RoundingLoss>> rounding_losses(RuleJudge& exact, const Program& rounded, Engine engine,
                                                         std::optional<std::size_t> most_regions) {
  using Kind = RoundingLoss::Kind;
  Solver& solver = exact.solver();
  RuleJudge judge(rounded, solver, engine);
  const std::vector<RuleRef>& refs = exact.refs();
  Losses losses;
  for (RuleNumber r = 0; r < refs.size(); ++r) {
    if (exact.alone(r) != judge.alone(r))
      losses.push_back({Kind::kEmptyRule, judge.alone(r) == Verdict::kUnsat, {refs[r]}});
  }
  for (RuleNumber a = 0; a < refs.size(); ++a) {
    for (RuleNumber b = a + 1; b < refs.size(); ++b) {
      if (judge.alone(a) != exact.alone(a) || judge.alone(b) != exact.alone(b)) continue;
      const Verdict after = judge.both(a, b);
      if (after == exact.both(a, b)) continue;
      const bool overlap = refs[a].neuron == refs[b].neuron;
      losses.push_back(
          {overlap ? Kind::kOverlap : Kind::kConflict, (after == Verdict::kSat) == overlap, {refs[a], refs[b]}});
    }
  }
  for (std::size_t n = 0; n < rounded.neurons.size(); ++n) {
    const auto has_gap = [&](const Program& program) {
      return solver.check(exact.domain().with(no_rule_of(program.neurons[n])));
    };
    const Verdict after = has_gap(rounded);
    if (has_gap(exact.program()) != after) losses.push_back({Kind::kGap, after == Verdict::kSat, {}, n});
  }
  const bool settled = !losses.empty() || (pairs_decide(exact) && pairs_decide(judge));
  const std::optional<Losses> all = settled ? losses : joint_losses(exact, judge, most_regions);
  return solver.in_budget() ? all : std::nullopt;
}

}  // namespace lpcheck
