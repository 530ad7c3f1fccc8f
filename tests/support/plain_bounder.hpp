#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/bounds/substitution.hpp"

namespace lpcheck::test {

/// An oracle for Bounder: the same method in its plainest form, one element and one sum at a time, with no vector
/// instructions, no inherited phases and no optimised slopes. The graph must outlive it.
class PlainBounder {
 public:
  /// Only the wanted values may be asked about. It is an InputError if they cannot be bounded.
  PlainBounder(const Graph& graph, std::span<const ValueId> wanted);

  void bound(const IntervalBox& box);

  /// The whole line if the value may be infinite or undefined somewhere in the box, as a logarithm of zero is.
  [[nodiscard]] Enclosure range(ValueId value) const {
    return ranges_[value].is_bounded() ? ranges_[value] : Enclosure::whole();
  }
  /// A plane that is at least `sign` times the sum throughout the box.
  [[nodiscard]] std::optional<Plane> linear_upper_bound(std::span<const Weighted> sum, double sign);

 private:
  [[nodiscard]] std::span<const Element> elements() const { return elements_.in_order(); }

  /// A linear function of up to two operands.
  struct LinearBound {
    std::array<double, 2> slopes{};
    double offset = 0;
  };

  /// What substitution needs to know of an element.
  struct Step {
    /// Whether substitution narrows its range: something nonlinear reads it, and intervals may overestimate it.
    bool tighten = false;
    /// At least the sum of the sizes of the terms that replace it.
    double magnitude = 0;
    // An element that is not affine lies between two linear functions of these operands.
    std::array<ValueId, 2> operands{};
    LinearBound lower;
    LinearBound upper;
  };

  void plan(std::size_t inputs, std::size_t wanted);
  [[nodiscard]] Enclosure interval_of(const Element& element, Step& step);
  [[nodiscard]] Enclosure difference(ValueId a, ValueId b);
  [[nodiscard]] Enclosure extreme_of(const Element& element);
  [[nodiscard]] Enclosure selection_of(const Element& element);
  [[nodiscard]] Enclosure position_of_greatest(std::span<const ValueId> scores);
  void relax(const Element& element, Step& step) const;
  [[nodiscard]] Enclosure tightened(std::span<const Weighted> sum, Enclosure range);
  bool substitute(std::span<const Weighted> sum, double sign, Plane& plane);

  Elements elements_;
  std::vector<Step> steps_;  ///< one for each element
  double sum_error_ = 0;     ///< the relative error of the longest sum in substitute()

  IntervalBox box_;
  /// Of the operands of the last minimum or maximum.
  Enclosure last_difference_;
  // By value.
  std::vector<Enclosure> ranges_;
  std::vector<std::optional<ValueId>> taken_;
  std::vector<double> coefficients_;  ///< all zero between calls
  Plane scratch_;
};

}  // namespace lpcheck::test
