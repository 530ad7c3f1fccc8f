#include "solver/decide/provable.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

/// A formula that is true more often, or with a negative slack less often.
Formula loosened(Formula formula, const Rational& slack) {
  for (Formula& operand : formula.operands)
    operand = loosened(std::move(operand), formula.kind == Formula::Kind::kNot ? -slack : slack);
  Atom& atom = formula.atom;
  if (formula.kind != Formula::Kind::kAtom || holds(atom.relation, 1) == holds(atom.relation, -1)) return formula;
  const Rational added_to_right = holds(atom.relation, -1) ? slack : -slack;
  if (atom.left.terms.empty()) {
    atom.left.constant = atom.left.constant - added_to_right;
  } else {
    atom.right.constant = atom.right.constant + added_to_right;
  }
  return formula;
}

}  // namespace

/// The wide claims come first, since they are the quick ones, and a result is then at hand whenever time runs out.
std::optional<Formula> provable_conclusion(const Formula& conclusion,
                                           const std::function<bool(const Formula&, const Deadline&)>& is_proved,
                                           const Deadline& deadline) {
  constexpr int kDecades = 15;
  constexpr double kShareOfEachTry = 0.25;
  Rational scale = 1;
  for_each_atom(conclusion, [&](const Atom& atom) { scale = std::max(scale, atom.difference().constant.abs()); });
  std::optional<Formula> best;
  const auto suffices = [&](const Rational& slack) {
    Formula wider = loosened(conclusion, slack);
    if (wider == conclusion || deadline.passed() || !is_proved(wider, deadline.share(kShareOfEachTry))) return false;
    best = std::move(wider);
    return true;
  };
  int exponent = scale.decimal_exponent() - 1;
  for (int decade = 0; decade < kDecades && suffices(Rational::power_of_ten(exponent)); ++decade) --exponent;
  if (suffices(Rational::power_of_ten(exponent) * 5)) suffices(Rational::power_of_ten(exponent) * 2);
  return best;
}

}  // namespace lpcheck
