#pragma once

#include <functional>
#include <span>

#include "grammar/syntax.hpp"
#include "lib/logic/formula.hpp"

/// The second stage of parsing: postfix tokens to formulas and numbers. Faults are thrown as syntax::Fault.
namespace lpcheck::syntax {

struct Scope {
  /// Told of each use of a variable; gives the variable's name, or throws.
  std::function<std::string(const Token& variable)> variable;
  /// Gives the formula that `neuron[label]` stands for. Unset where rules cannot be named.
  std::function<Formula(const Token& neuron, const Token& label)> rule;
};

Formula to_formula(std::span<const Token> tokens, const Scope& scope);
Rational to_number(std::span<const Token> tokens);
/// A label's text; an integer loses its leading zeros.
std::string to_label(const Token& token);

}  // namespace lpcheck::syntax
