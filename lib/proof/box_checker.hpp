#pragma once

#include <vector>

#include "lib/proof/tree.hpp"
#include "lib/proof/violation.hpp"

namespace lpcheck::proof {

/// Confirms closures over one box. One thread at a time may use it. Its arguments must outlive it.
class BoxChecker {
 public:
  BoxChecker(const Equations& equations, const Violation& violation);

  /// Finds the range of every value. The box has a side for each input.
  void bound(std::span<const Range> box);
  /// False too if the closure is malformed.
  [[nodiscard]] bool confirms(const Closure& closure);

 private:
  /// What is known of a function over its argument's range.
  struct Relaxed {
    std::vector<Knot> knots;
    /// The line above it, and the line above its negation.
    Line above;
    Line above_negated;
    /// From the closure at hand.
    std::optional<double> given_slope;
  };

  [[nodiscard]] Range range_of(const Sum& sum) const;
  void relax(std::size_t position, Range argument);
  void round_sum(const Equation& equation);
  void round_function(const Equation& equation);
  void start_sum();
  void add_to_sum(double factor, const Sum& sum);
  [[nodiscard]] double take_coefficient(ValueId value);
  [[nodiscard]] double greatest_of_sum(std::size_t equations_before);

  const Equations& equations_;
  const Violation& violation_;
  std::size_t inputs_ = 0;
  /// False if some value may overflow or be no number in the box.
  bool is_bounded_ = false;

  // By value.
  std::vector<Range> ranges_;
  std::vector<Relaxed> relaxed_;
  /// The most by which a runtime's value differs from its equation.
  std::vector<double> errors_;

  // The sum that is being bounded. Each value's coefficient is an interval: its middle, and a radius that follows from
  // the sizes of the terms that made it, of which there were at most `terms_`.
  std::vector<double> middles_;
  std::vector<double> sizes_;
  std::size_t terms_ = 0;
  double constant_ = 0;
};

}  // namespace lpcheck::proof
