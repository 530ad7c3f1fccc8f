#include "solver/decide/decide.hpp"

#include <algorithm>

#include "lib/logic/box.hpp"
#include "lib/support/random.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck {

namespace {

/// What a flat formula asks if each of its disjunctions takes the alternative of this number, counting round.
Formula with_alternatives(const Formula& flat, std::size_t number) {
  if (flat.kind == Formula::Kind::kOr) return with_alternatives(flat.operands[number % flat.operands.size()], number);
  if (flat.kind != Formula::Kind::kAnd) return flat;
  std::vector<Formula> parts;
  for (const Formula& operand : flat.operands) parts.push_back(with_alternatives(operand, number));
  return conjunction(std::move(parts));
}

/// Starting Z3 takes longer than many a proof, and a few far-flung values break nearly every claim.
bool is_met_by_chance(const Formula& formula) {
  constexpr std::size_t kTries = 64;
  constexpr std::uint64_t kFar = 1'000'000;
  const std::vector<std::string> names = variables(formula);
  Random random(0);
  for (std::size_t tried = 0; tried < kTries; ++tried) {
    const Box box = Box::implied_by(with_alternatives(formula, tried));
    if (box.empty()) continue;
    Point point;
    for (const std::string& name : names) {
      const Rational far = Rational::of_count(random.below(2 * kFar)) - Rational::of_count(kFar);
      point[name] = box.side(name).contains(far) ? far : box.side(name).simple_point();
    }
    if (holds(formula, point)) return true;
  }
  return false;
}

}  // namespace

Verdict find_values(const Formula& formula, const Deadline& deadline) {
  const Formula flat = flattened(formula);
  return is_met_by_chance(flat) ? Verdict::kSat : Solver(deadline.seconds_left()).check(flat);
}

Verdict could_be_broken(const Question& claim, const Formula& domain, const Deadline& deadline) {
  return find_values(conjunction({domain, claim.sought()}), deadline);
}

Decided decide(const Question& question, const Finder& find) {
  using enum QueryOutcome;
  const Searched witness = find(question.sought(), Seeking::kWitness);
  if (witness.verdict == Verdict::kUnknown) return {kUnknown, witness.stop};
  if (witness.verdict == Verdict::kSat) return {question.conclusion ? kRefuted : kSat};
  if (!question.conclusion) return {kUnsat};
  const Searched premise = find(question.premise, Seeking::kPremise);
  if (premise.verdict == Verdict::kUnknown) return {kUnknown, premise.stop};
  return {premise.verdict == Verdict::kSat ? kProved : kVacuous};
}

}  // namespace lpcheck
