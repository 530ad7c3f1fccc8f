#include "lib/logic/rounding.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

constexpr int kLeastDigits = 3;

bool round_all(std::map<Rational, Rational>& thresholds, int digits) {
  const Rational* previous = nullptr;
  for (auto& [exact, rounded] : thresholds) {
    rounded = exact.rounded(std::max(0, digits - 1 - exact.decimal_exponent()));
    if (previous != nullptr && rounded <= *previous) return false;
    previous = &rounded;
  }
  return true;
}

}  // namespace

ReadableThresholds::ReadableThresholds(const Program& program, const std::vector<Formula>& others) {
  const auto note = [&](const Atom& atom) {
    if (const auto threshold = as_threshold(atom)) rounded_[threshold->variable][threshold->value];
  };
  for_each_atom(program.domain(), note);
  for (const RuleRef ref : program.rule_refs()) for_each_atom(program.rule(ref).formula, note);
  for (const Formula& formula : others) for_each_atom(formula, note);
  for (auto& [variable, thresholds] : rounded_) {
    int digits = kLeastDigits;
    while (!round_all(thresholds, digits)) ++digits;
  }
}

Formula ReadableThresholds::operator()(const Formula& formula) const {
  return map_atoms(formula, [&](const Atom& atom) {
    const auto threshold = as_threshold(atom);
    const auto known = threshold ? rounded_.find(threshold->variable) : rounded_.end();
    if (!threshold || known == rounded_.end() || !known->second.contains(threshold->value)) return comparison(atom);
    const Rational& value = known->second.at(threshold->value);
    // A chain's first link has its variable on the right.
    if (atom.left.terms.empty() && atom.right == Linear::of(threshold->variable)) {
      return comparison({Linear::of(value), atom.relation, atom.right});
    }
    return comparison(threshold->variable, threshold->relation, value);
  });
}

Formula round_constants(const Formula& formula, int places) {
  return map_atoms(formula, [&](Atom atom) {
    atom.left.constant = atom.left.constant.rounded(places);
    atom.right.constant = atom.right.constant.rounded(places);
    return comparison(std::move(atom));
  });
}

}  // namespace lpcheck
