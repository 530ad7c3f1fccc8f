#include "solver/programs/reduce.hpp"

#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/error.hpp"
#include "solver/programs/clause_text.hpp"
#include "solver/rules/rounding_losses.hpp"

namespace lpcheck {
namespace {

Program rounded(Program program, int places) {
  for (Neuron& neuron : program.neurons) {
    for (Rule& rule : neuron.rules) rule.formula = round_constants(rule.formula, places);
  }
  return program;
}

std::string effect_of(const RoundingLoss& loss, const Program& program) {
  using Kind = RoundingLoss::Kind;
  const std::string would = loss.begins ? "would" : "would no longer";
  if (loss.kind == Kind::kGap) {
    return fmt::format("a gap between the rules of {} would {}", print_name(program.neurons[loss.neuron].name),
                       loss.begins ? "open" : "close");
  }
  const std::string first = print(program, loss.rules.front());
  if (loss.kind == Kind::kEmptyRule) return first + (loss.begins ? " would become empty" : " would no longer be empty");
  if (loss.rules.size() > 2) return fmt::format("{} together {} conflict", rule_list(program, loss.rules), would);
  return fmt::format("{} and {} {} {}", first, print(program, loss.rules.back()), would,
                     loss.kind == Kind::kOverlap ? "overlap" : "conflict");
}

void round_for_publication(RuleJudge& judge, int digits, const SolverOptions& options, ReduceResult& result) {
  constexpr int kFurthestSearch = 30;
  // The regions in which two programs differ can be exponentially many, so without a limit on time their number has
  // one.
  const std::optional<std::size_t> most_regions = options.timeout ? std::nullopt : std::optional<std::size_t>(500);
  const auto losses_at = [&](int places) {
    return rounding_losses(judge, rounded(result.program, places), options.engine, most_regions);
  };

  const auto losses = losses_at(digits);
  if (!losses) {
    result.status = Status::kUndecided;
  } else if (losses->empty()) {
    result.program = rounded(result.program, digits);
  } else {
    result.status = Status::kFail;
    for (const RoundingLoss& loss : *losses) result.losses.push_back({loss.rules, effect_of(loss, result.program)});
    for (int more = digits + 1; more <= digits + kFurthestSearch && !result.digits_needed; ++more) {
      if (const auto left = losses_at(more); left && left->empty()) result.digits_needed = more;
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
