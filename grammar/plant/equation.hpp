#pragma once

#include "grammar/expression.hpp"
#include "grammar/statements.hpp"

/// The expressions of a plant, and formulas over them. They have powers and functions of several arguments, so `^` does
/// not mean "and" here. In their postfix tokens, a function or a power is one Op::kCall that has its name for text.
namespace lpcheck::syntax {

using Tokens = std::vector<Token>;

Tokens read_equation_side(StatementReader& reader);
Tokens read_nonlinear_formula(StatementReader& reader);
/// How many operands a token takes.
std::size_t operand_count(const Token& token);

/// A formula in which each part that is not linear is a variable, whose name `name_part` gives.
Formula to_formula(std::span<const Token> tokens, const Scope& scope,
                   const std::function<std::string(std::span<const Token> part)>& name_part);

}  // namespace lpcheck::syntax
