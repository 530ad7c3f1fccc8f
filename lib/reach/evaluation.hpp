#pragma once

#include <span>
#include <vector>

#include "lib/reach/expressions.hpp"
#include "lib/reach/sets/affine.hpp"

namespace lpcheck::reach {

/// Computes some expressions over and over, in intervals, in affine forms, or in plain doubles for many states at once.
class Evaluator {
 public:
  Evaluator() = default;
  Evaluator(const Expressions& expressions, std::span<const Expr> wanted);

  [[nodiscard]] std::size_t size() const { return steps_.size(); }

  void evaluate(std::span<const Enclosure> variables);
  [[nodiscard]] Enclosure range(Expr expression) const { return ranges_[places_[expression]]; }

  /// If it is to `share_errors`, the error of a value that is read twice becomes a symbol.
  void evaluate(AffineArithmetic& arithmetic, std::span<const Form> variables, bool share_errors = false);
  [[nodiscard]] const Form& form(Expr expression) const { return forms_[places_[expression]]; }

  /// Variable i of state b is at i × lanes + b.
  void evaluate(std::span<const double> variables, std::size_t lanes);
  [[nodiscard]] std::span<const double> values(Expr expression) const {
    return std::span(values_).subspan(places_[expression] * lanes_, lanes_);
  }

 private:
  struct Step {
    Expressions::Kind kind;
    /// The places of the operands, or a variable's position.
    std::uint32_t left;
    std::uint32_t right;
    Operator function;
    const Activation* activation;
    Enclosure number;
    std::uint32_t readers = 0;
  };

  [[nodiscard]] Enclosure range_of(const Step& step) const;
  [[nodiscard]] Form form_of(const Step& step, AffineArithmetic& arithmetic) const;

  std::vector<Step> steps_;
  std::vector<std::uint32_t> places_;  ///< by expression
  // By step.
  std::vector<Enclosure> ranges_;
  std::vector<Form> forms_;
  std::vector<double> values_;
  std::size_t lanes_ = 0;
};

/// For an operator without weights.
const Activation& activation_of(Operator function);

}  // namespace lpcheck::reach
