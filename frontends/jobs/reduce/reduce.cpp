#include "frontends/jobs/reduce/reduce.hpp"

#include <algorithm>

#include "frontends/jobs/reduce/joint_losses.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/rules/partition.hpp"

namespace lpcheck {
namespace {

using Losses = std::vector<ReduceResult::Loss>;

Program rounded(Program program, int places) {
  for (Neuron& neuron : program.neurons) {
    for (Rule& rule : neuron.rules) rule.formula = round_constants(rule.formula, places);
  }
  return program;
}

/// Of three rules or more. Nothing if the search is given up.
std::optional<Losses> joint_losses(RuleJudge& exact, RuleJudge& candidate, const SolverOptions& options) {
  // The regions can be exponentially many, so without a budget of time their number has one.
  constexpr std::size_t kMostRegions = 500;
  for (const bool begins : {true, false}) {
    const NewConflict found = find_new_conflict(begins ? exact : candidate, begins ? candidate : exact,
                                                options.timeout ? std::nullopt : std::optional(kMostRegions));
    if (found.verdict == Verdict::kUnknown) return std::nullopt;
    if (found.verdict == Verdict::kUnsat) continue;
    ReduceResult::Loss loss;
    std::vector<std::string> names;
    for (const RuleNumber rule : found.rules)
      names.push_back(print(exact.program(), loss.rules.emplace_back(exact.refs()[rule])));
    loss.effect = fmt::format("{} together would {}conflict", join(names, ", "), begins ? "" : "no longer ");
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

/// Nothing if the budget runs out first.
std::optional<Losses> losses_of(RuleJudge& exact, const Program& candidate, const SolverOptions& options) {
  Solver& solver = exact.solver();
  RuleJudge judge(candidate, solver, options.engine);
  const std::vector<RuleRef>& refs = exact.refs();
  Losses losses;
  for (RuleNumber r = 0; r < refs.size(); ++r) {
    if (exact.alone(r) == judge.alone(r)) continue;
    losses.push_back({{refs[r]},
                      print(candidate, refs[r]) +
                          (judge.alone(r) == Verdict::kUnsat ? " would become empty" : " would no longer be empty")});
  }
  for (RuleNumber a = 0; a < refs.size(); ++a) {
    for (RuleNumber b = a + 1; b < refs.size(); ++b) {
      if (judge.alone(a) != exact.alone(a) || judge.alone(b) != exact.alone(b)) continue;
      const Verdict after = judge.both(a, b);
      if (after == exact.both(a, b)) continue;
      const bool overlap = refs[a].neuron == refs[b].neuron;
      const bool begins = (after == Verdict::kSat) == overlap;
      losses.push_back({{refs[a], refs[b]},
                        fmt::format("{} and {} would {}{}", print(candidate, refs[a]), print(candidate, refs[b]),
                                    begins ? "" : "no longer ", overlap ? "overlap" : "conflict")});
    }
  }
  for (std::size_t n = 0; n < candidate.neurons.size(); ++n) {
    const auto has_gap = [&](const Program& program) {
      return solver.check(exact.domain().with(no_rule_of(program.neurons[n])));
    };
    if (has_gap(exact.program()) == has_gap(candidate)) continue;
    losses.push_back(
        {{}, fmt::format("a gap between the rules of {} would open or close", print_name(candidate.neurons[n].name))});
  }
  const bool settled = !losses.empty() || (pairs_decide(exact) && pairs_decide(judge));
  const std::optional<Losses> all = settled ? losses : joint_losses(exact, judge, options);
  return solver.in_budget() ? all : std::nullopt;
}

void round_for_publication(RuleJudge& judge, int digits, const SolverOptions& options, ReduceResult& result) {
  constexpr int kFurthestSearch = 30;
  const std::optional<Losses> losses = losses_of(judge, rounded(result.program, digits), options);
  if (!losses) {
    result.status = Status::kUndecided;
  } else if (losses->empty()) {
    result.program = rounded(result.program, digits);
  } else {
    result.status = Status::kFail;
    result.losses = *losses;
    for (int more = digits + 1; more <= digits + kFurthestSearch && !result.digits_needed; ++more) {
      const std::optional<Losses> left = losses_of(judge, rounded(result.program, more), options);
      if (left && left->empty()) result.digits_needed = more;
    }
  }
}

}  // namespace

ReduceResult reduce(const ProgramFile& file, std::optional<int> digits, const SolverOptions& options) {
  constexpr int kMostDigits = 500;
  if (digits && (*digits < 0 || *digits > kMostDigits))
    refuse("--digits is a number of decimal places from 0 to {}", kMostDigits);
  Analysis analysis(file, options);
  RuleJudge& judge = analysis.judge();
  ReduceResult result{.original = file, .program = file.program, .digits = digits};
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) {
    const std::optional<Formula>& reduced = judge.reduced(r);
    if (!reduced) return result;
    result.program.neurons[judge.refs()[r].neuron].rules[judge.refs()[r].rule].formula = *reduced;
  }
  // Without `state` lines, a variable that no rule mentions any longer would vanish, and queries on it with it.
  if (result.program.variables() != file.program.variables()) {
    for (const std::string& name : file.program.variables()) result.program.states.push_back({name});
  }
  result.status = Status::kPass;
  if (digits) round_for_publication(judge, *digits, options, result);
  return result;
}

}  // namespace lpcheck
