#pragma once

#include <map>
#include <string>

#include "grammar/functions.hpp"
#include "grammar/vectors.hpp"
#include "lib/logic/formula.hpp"
#include "lib/robot/plant.hpp"

namespace lpcheck {

using Registers = std::vector<Register>;

/// Compiles a robot's expressions and formulas, and remembers what to call each result.
class RobotArithmetic final : public syntax::Algebra {
 public:
  /// A state's name is the two, joined: `dq` and `left_knee`. A constant has neither.
  struct Label {
    std::string stem;
    std::string element;
    /// As it would be written in a plant.
    std::string text;
    /// Whether it has only the name of that quantity, as `0.05 * dq` has.
    bool is_derived = false;

    [[nodiscard]] std::string name() const { return element.empty() ? stem : stem + '_' + element; }
  };

  /// `lookup` gives the registers of a term.
  RobotArithmetic(Calculation& calculation, std::function<Registers(std::span<const syntax::Token> term)> lookup);

  Registers values_of(std::span<const syntax::Token> expression);
  /// Its variables stand for registers.
  Formula formula_of(std::span<const syntax::Token> tokens);
  /// Adds its comparisons to `shown`.
  RunCondition condition_of(const Formula& formula, std::vector<RobotRequirement::Comparison>& shown);

  Register input(Label label);
  Register number(double value);
  /// The same value, under another name.
  Register renamed(Register value, Label label);
  /// `now` where `is_now` is 1, and otherwise `earlier`.
  Register delayed(Register now, Register is_now, Register earlier);
  [[nodiscard]] const Label& label_of(Register value) const { return labels_.at(value); }

  Value number(const Rational& value) override { return number(value.to_double()); }
  Value variable(const syntax::Token& name) override { return static_cast<Register>(std::stoul(name.text)); }
  Value apply(Operator function, Value operand) override;
  Value apply(Operator op, Value left, Value right) override;
  Value power(Value base, Value exponent) override;
  Value wrap(Value angle) override;
  [[nodiscard]] std::optional<Rational> constant(Value value) const override;

 private:
  Register labelled(Register value, Label label);
  Register function_of(std::string_view name, Calculation::Function function, Register operand);
  Register combined(std::string_view pattern, Calculation::Function function, Register left, Register right);
  RunCondition condition_of(const Atom& atom, std::vector<RobotRequirement::Comparison>& shown);

  Calculation& calculation_;
  syntax::Lookup lookup_;
  std::map<Register, Label> labels_;
};

}  // namespace lpcheck
