#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/bounds/elements.hpp"
#include "lib/bounds/plane.hpp"

namespace lpcheck {

/// A term of a sum of a graph's values. The weight may be the nearest double to the one that is meant.
struct Weighted {
  ValueId value = 0;
  double weight = 1;
};

/// Sound bounds on a graph's values over a box: in real arithmetic, no input in the box gives a value outside them.
/// Intervals go forwards, and are tightened by substituting linear relaxations backwards to the inputs, as in CROWN
/// (Zhang, Weng, Chen, Hsieh and Daniel, NeurIPS 2018). One thread at a time may use it. The graph must outlive it.
class Bounder {
 public:
  /// Only the wanted values may be asked about. It is an InputError if they cannot be bounded.
  Bounder(const Graph& graph, std::span<const ValueId> wanted);

  /// With intervals alone, which is all that a single state needs.
  void bound_roughly(const IntervalBox& box) { propagate(box, false); }
  void bound(const IntervalBox& box) { propagate(box, affordable_); }

  [[nodiscard]] const IntervalBox& box() const { return box_; }
  /// The whole line if the value may be infinite or undefined somewhere in the box, as a logarithm of zero is.
  [[nodiscard]] Enclosure range(ValueId value) const {
    return ranges_[value].is_bounded() ? ranges_[value] : Enclosure::whole();
  }
  [[nodiscard]] Enclosure range(std::span<const Weighted> sum) const;
  /// A plane that is at least `sign` times the sum throughout the box. Nothing after a rough bound.
  [[nodiscard]] std::optional<Plane> linear_upper_bound(std::span<const Weighted> sum, double sign);

  [[nodiscard]] std::span<const Element> elements() const { return elements_.in_order(); }
  /// As range(), but it tells an undefined value from one that may be an infinite constant.
  [[nodiscard]] Enclosure extended_range(ValueId value) const { return ranges_[value]; }
  /// For a minimum, a maximum or a selection, the operand that it equals throughout the box, if there is one.
  [[nodiscard]] std::optional<ValueId> taken_operand(ValueId value) const { return taken_[value]; }

  /// Tells it the box that all later ones are parts of, which side_to_split() needs.
  void set_whole(const IntervalBox& whole);
  /// The side of the box whose halving should narrow these values most. Nothing once all that matter are as narrow as
  /// doubles allow.
  [[nodiscard]] std::optional<std::size_t> side_to_split(std::span<const ValueId> open);

  /// About how many multiplications bound() and bound_roughly() take.
  [[nodiscard]] double work() const { return affordable_ ? linear_work_ : rough_work_; }
  [[nodiscard]] double rough_work() const { return rough_work_; }

 private:
  /// A linear function of up to two operands.
  struct LinearBound {
    std::array<double, 2> slopes{};
    double offset = 0;
  };

  /// What substitution needs to know of an element.
  struct Step {
    /// Whether substitution narrows its range: something nonlinear reads it, and intervals may overestimate it.
    bool tighten = false;
    /// Whether its operands have consecutive numbers, which lets the loop over them vectorise.
    bool consecutive = false;
    /// At least the sum of the sizes of the terms that replace it.
    double magnitude = 0;
    // An element that is not affine lies between two linear functions of these operands.
    std::array<ValueId, 2> operands{};
    LinearBound lower;
    LinearBound upper;
  };

  void plan(std::size_t inputs, std::size_t wanted);
  void propagate(const IntervalBox& box, bool linear);
  [[nodiscard]] Enclosure interval_of(const Element& element, Step& step);
  [[nodiscard]] Enclosure difference(ValueId a, ValueId b);
  [[nodiscard]] Enclosure extreme_of(const Element& element);
  [[nodiscard]] Enclosure selection_of(const Element& element);
  [[nodiscard]] Enclosure position_of_greatest(std::span<const ValueId> scores);
  void relax(const Element& element, Step& step) const;
  [[nodiscard]] Enclosure tightened(std::span<const Weighted> sum, Enclosure range);
  bool substitute(std::span<const Weighted> sum, double sign, Plane& plane);
  [[nodiscard]] double sensitivity(const Element& element, std::size_t operand, double operand_widths) const;

  Elements elements_;
  std::vector<Step> steps_;  ///< one for each element
  double sum_error_ = 0;     ///< the relative error of the longest sum in substitute()
  double rough_work_ = 1;
  double linear_work_ = 1;
  bool affordable_ = true;

  IntervalBox box_;
  bool linear_ = false;
  /// Of the operands of the last minimum or maximum.
  Enclosure last_difference_;
  // By value.
  std::vector<Enclosure> ranges_;
  std::vector<std::optional<ValueId>> taken_;
  std::vector<double> whole_widths_;
  std::vector<double> coefficients_;  ///< all zero between calls
  Plane scratch_;
};

}  // namespace lpcheck
