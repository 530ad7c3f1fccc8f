#pragma once

#include <functional>
#include <span>

#include "grammar/syntax.hpp"
#include "lib/logic/program.hpp"

/// The second stage of parsing: postfix tokens to formulas and numbers. Faults are thrown as syntax::Fault.
namespace lpcheck::syntax {

struct Scope {
  /// Told of each use of a variable; gives the variable's name, or throws.
  std::function<std::string(const Token& variable)> variable;
  /// Gives the formula that `neuron[label]` stands for. Unset where rules cannot be named.
  std::function<Formula(const Token& neuron, const Token& label)> rule;
};

Formula to_formula(std::span<const Token> tokens, const Scope& scope);
/// A formula in which each part that is not linear is a variable, whose name `name_part` gives.
Formula to_formula(std::span<const Token> tokens, const Scope& scope,
                   const std::function<std::string(std::span<const Token> part)>& name_part);
Linear to_linear(std::span<const Token> tokens, const Scope& scope);
Rational to_number(std::span<const Token> tokens);
/// A label's text; an integer loses its leading zeros.
std::string to_label(const Token& token);
/// The tokens include the brackets.
Interval to_interval(std::span<const Token> tokens);

/// The position of `name`. If it has none, the Fault at `place` is the complaint with the nearest name.
std::size_t index_of(std::span<const std::string> names, const std::string& name, const Token& place,
                     std::string_view complaint);
std::size_t rule_index(const Neuron& neuron, const Token& label);
/// The variables and the program's rules, which must outlive it. Each rule that is used is added to `named` once.
Scope scope_of(std::span<const std::string> variables, const Program& program, std::vector<RuleRef>* named = nullptr);

}  // namespace lpcheck::syntax
