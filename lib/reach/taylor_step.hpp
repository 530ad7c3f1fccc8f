#pragma once

#include <span>
#include <vector>

#include "lib/reach/closed_loop.hpp"
#include "lib/reach/evaluation.hpp"

namespace lpcheck::reach {

/// One validated step of a differential equation, while the controller's outputs are held.
///
/// prepare() finds a box that no solution leaves during the step, and bounds the remainder of the Taylor series over
/// it. advance() then computes the series in affine forms. Where a kink or a root leaves a derivative unbounded, the
/// series stops earlier.
///
/// Noise need not even be continuous, so it cannot be part of a series. The series is that of the plant with each noise
/// at its middle, and the *push*, by which noise can change a state's derivative, is integrated apart.
class TaylorStep {
 public:
  /// `expressions` is the plant's, with the quantities that are to be bounded during steps.
  TaylorStep(const ClosedLoop& loop, Expressions expressions, std::span<const Expr> quantities);

  /// False if no box was found, which a shorter step may mend.
  bool prepare(std::span<const Form> variables, Enclosure length);
  /// After a failure: whether a division, a logarithm or a root was the cause.
  [[nodiscard]] bool met_undefined() const;
  /// The greatest ratio of a state's remainder to its radius.
  [[nodiscard]] double relative_error(std::span<const Form> variables) const;
  void advance(AffineArithmetic& arithmetic, std::span<Form> variables);

  /// A quantity's range throughout the step, given those at both ends.
  [[nodiscard]] Enclosure range_between(std::size_t quantity, Enclosure first, Enclosure last) const;
  [[nodiscard]] bool is_monotonic(std::size_t quantity) const;
  double take_work() { return std::exchange(work_, 0); }

 private:
  static constexpr std::size_t kOrder = 2;

  /// Something that changes along a solution.
  struct Series {
    /// Itself, and then its derivatives without noise.
    std::vector<Expr> derivatives;
    /// What the push adds to the rate of change of each of them but the last.
    std::vector<Expr> pushed;
  };
  struct Remainder {
    std::size_t order = 0;
    Enclosure truncation;
    Enclosure noise;
  };

  bool find_box();
  [[nodiscard]] Remainder remainder_of(const Series& state) const;

  const Plant& plant_;
  std::vector<Series> states_;
  std::vector<Series> quantities_;
  std::vector<bool> reads_noise_;  ///< by quantity
  /// Each with its operand.
  std::vector<std::pair<Expr, Expr>> partial_functions_;
  Evaluator field_;
  Evaluator over_box_;
  Evaluator terms_;

  /// length^k / k!
  std::array<Enclosure, kOrder + 2> weights_;
  // The variables, and then how far each noise may be from its middle.
  std::vector<Enclosure> first_;
  std::vector<Enclosure> box_;
  std::vector<Enclosure> swept_;
  std::vector<Remainder> remainders_;
  std::vector<Form> without_noise_;
  double work_ = 0;
};

}  // namespace lpcheck::reach
