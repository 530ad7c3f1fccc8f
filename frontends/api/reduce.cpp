#include "frontends/api/reduce.hpp"

#include <algorithm>

#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/error.hpp"
#include "solver/partition.hpp"

namespace lpcheck {
namespace {

using Losses = std::vector<ReduceResult::Loss>;

Program rounded(Program program, int places) {
  for (Neuron& neuron : program.neurons) {
    for (Rule& rule : neuron.rules) rule.formula = round_constants(rule.formula, places);
  }
  return program;
}

/// Nothing if the budget runs out first.
std::optional<Losses> losses_of(RuleJudge& exact, const Program& candidate, Engine engine) {
  Solver& solver = exact.solver();
  RuleJudge judge(candidate, solver, engine);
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
  return solver.spend(0) ? std::optional(losses) : std::nullopt;
}

void round_for_publication(RuleJudge& judge, int digits, Engine engine, ReduceResult& result) {
  constexpr int kFurthestSearch = 30;
  const std::optional<Losses> losses = losses_of(judge, rounded(result.program, digits), engine);
  if (!losses) {
    result.status = Status::kUndecided;
  } else if (losses->empty()) {
    result.program = rounded(result.program, digits);
  } else {
    result.status = Status::kFail;
    result.losses = *losses;
    for (int more = digits + 1; more <= digits + kFurthestSearch && !result.digits_needed; ++more) {
      const std::optional<Losses> left = losses_of(judge, rounded(result.program, more), engine);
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
  if (digits) round_for_publication(judge, *digits, options.engine, result);
  return result;
}

}  // namespace lpcheck
