#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "lib/logic/rational.hpp"
#include "lib/network/operators.hpp"

namespace lpcheck::reach {

/// The number of an expression. Its operands have smaller ones.
using Expr = std::uint32_t;

/// The equations of a plant, as one list in which equal expressions are one entry. Unlike a Graph, it holds exact
/// numbers and can be differentiated symbolically.
class Expressions {
 public:
  enum class Kind : std::uint8_t {
    kNumber,
    kVariable,
    kAdd,
    kSubtract,
    kMultiply,
    kFunction,
    kMin,
    kMax,
    kWrap,  ///< the angle from -π up to π that differs from its operand by whole turns
    // Only derivatives have these. Both are about an operand that may change its sign.
    kStep,     ///< 1 above zero, 0 below, and anything between at zero
    kImpulse,  ///< 0 away from zero, and undefined there
  };

  struct Node {
    Kind kind = Kind::kNumber;
    /// For a variable, both are its position. An operation on one operand has it twice.
    Expr left = 0;
    Expr right = 0;
    Operator function = Operator::kInput;
    Rational number;
    Enclosure enclosure;  ///< of the number

    [[nodiscard]] bool has_operands() const { return kind != Kind::kNumber && kind != Kind::kVariable; }
  };

  [[nodiscard]] const Node& operator[](Expr expression) const { return nodes_[expression]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] bool is_number(Expr expression) const { return nodes_[expression].kind == Kind::kNumber; }

  Expr number(const Rational& value);
  Expr variable(std::size_t position);
  Expr add(Expr a, Expr b);
  Expr subtract(Expr a, Expr b);
  Expr multiply(Expr a, Expr b);
  Expr divide(Expr a, Expr b) { return multiply(a, apply(Operator::kReciprocal, b)); }
  Expr negate(Expr a) { return multiply(number(-1), a); }
  /// Unless the exponent is a whole number or a half, the base must be positive.
  Expr power(Expr base, Expr exponent);
  /// One of sin, cos, tanh, exp, log, sqrt, abs, square and reciprocal.
  Expr apply(Operator function, Expr a);
  Expr min(Expr a, Expr b) { return intern(Kind::kMin, a, b); }
  Expr max(Expr a, Expr b) { return intern(Kind::kMax, a, b); }
  Expr wrap(Expr angle);
  /// The same angle up to whole turns, without the jumps of a wrap.
  Expr unwrapped(Expr angle) const { return unwrapped_[angle]; }

  /// The wanted expressions and all that they depend on, operands first.
  [[nodiscard]] std::vector<Expr> needed_for(std::span<const Expr> wanted) const;
  /// The positions of the variables that they depend on.
  [[nodiscard]] std::vector<std::size_t> variables_of(std::span<const Expr> wanted) const;
  /// Every division, logarithm and root that was ever written, even where the result is then multiplied by zero.
  [[nodiscard]] std::vector<Expr> partial_functions() const;

  /// How fast they change while each variable changes at its rate. Variables beyond the rates are constant.
  std::vector<Expr> derivatives(std::span<const Expr> of, std::span<const Expr> rates);

 private:
  Expr intern(Kind kind, Expr left, Expr right, Operator function = Operator::kInput);
  Expr folded(const Rational& value, Kind kind, Expr a, Expr b);
  [[nodiscard]] bool equals(Expr expression, int value) const;
  Expr derivative(Expr of, Expr left_rate, Expr right_rate);
  Expr slope(Expr function);

  std::vector<Node> nodes_;
  std::vector<Expr> unwrapped_;
  std::map<std::tuple<Kind, Expr, Expr, Operator>, Expr> operations_;
  std::map<Rational, Expr> numbers_;
};

}  // namespace lpcheck::reach
