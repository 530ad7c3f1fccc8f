#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "grammar/syntax.hpp"
#include "lib/logic/rational.hpp"
#include "lib/network/operators.hpp"

/// The functions of the language, and the meaning of arithmetic that need not be linear.
namespace lpcheck::syntax {

/// What expressions are compiled to: a network's graph, or the equations of a plant. Every function is defined by these
/// operations, so a row of the table means the same in both.
class Algebra {
 public:
  /// The number of a node.
  using Value = std::uint32_t;

  virtual ~Algebra() = default;

  virtual Value number(const Rational& value) = 0;
  /// Throws a Fault for an unknown name.
  virtual Value variable(const Token& name) = 0;
  virtual Value apply(Operator function, Value operand) = 0;
  /// One of + - * /, min and max.
  virtual Value apply(Operator op, Value left, Value right) = 0;
  /// Unless the exponent is a whole number or a half, the base must be positive.
  virtual Value power(Value base, Value exponent) = 0;
  /// The angle from -π up to π that differs by whole turns.
  virtual Value wrap(Value angle) = 0;
  /// Nothing unless it is plain arithmetic on numbers.
  [[nodiscard]] virtual std::optional<Rational> constant(Value value) const = 0;
};

struct Function {
  std::string_view name;
  std::size_t arity;
  /// Null for what is no function of numbers, and gets its meaning where vectors are taken apart.
  Algebra::Value (*define)(Algebra& algebra, std::span<const Algebra::Value> arguments) = nullptr;
  /// How many more arguments it may have.
  std::size_t optional = 0;
};

/// The function that a call names. It is a Fault if there is none.
const Function& function_of(const Token& call);

/// Throws a Fault at the first comparison or piece of logic.
void require_arithmetic(std::span<const Token> tokens);
/// Throws a Fault at the first vector, subscript or member, or term of a simulator.
void require_scalars(std::span<const Token> tokens);
Algebra::Value compile(std::span<const Token> tokens, Algebra& algebra);

}  // namespace lpcheck::syntax
