#pragma once

#include <span>
#include <vector>

#include "lib/bounds/elements.hpp"

namespace lpcheck {

/// Elements of one kind that do not depend on each other, and so can be bounded together.
struct ElementLayer {
  std::span<const Element> elements;
  /// The elements' numbers, close together in memory.
  std::vector<ValueId> values;
  /// Set if it is a matrix product, in which all elements weigh the same operands. It has a row for each operand, of
  /// `row_length` weights: one for each element, then zeros.
  std::vector<double> transposed;
  std::size_t row_length = 0;
  /// For a piecewise linear activation: all its pieces, and the number of its first element among all such.
  std::span<const LinearPiece> pieces;
  std::size_t first_phase = 0;

  [[nodiscard]] bool is_dense() const { return !transposed.empty(); }
  [[nodiscard]] Element::Kind kind() const { return elements.front().kind; }
};

/// The part of a graph that some values depend on, arranged for bounding. It does not change once made, so threads
/// share it. The graph must outlive it.
class Layers {
 public:
  /// It is an InputError if the wanted values cannot be bounded.
  Layers(const Graph& graph, std::span<const ValueId> wanted);

  [[nodiscard]] std::span<const ElementLayer> in_order() const { return layers_; }
  [[nodiscard]] std::span<const Element> elements() const { return elements_; }
  [[nodiscard]] std::size_t inputs() const { return inputs_; }
  [[nodiscard]] std::size_t value_count() const { return may_narrow_.size(); }
  /// The most inputs, elements in a layer or operands of an element.
  [[nodiscard]] std::size_t widest() const { return widest_; }
  /// How many piecewise linear activations there are.
  [[nodiscard]] std::size_t phase_count() const { return phase_count_; }

  /// Whether a runtime rounds any of the elements.
  [[nodiscard]] bool rounds() const { return rounds_; }
  /// Whether substitution may give the value a narrower range than intervals do.
  [[nodiscard]] bool may_narrow(ValueId value) const { return may_narrow_[value] != 0; }
  /// Whether something nonlinear reads the value, so that its range matters even where it is itself linear.
  [[nodiscard]] bool feeds_nonlinear(ValueId value) const { return feeds_nonlinear_[value] != 0; }
  /// At least the number of terms in any sum that substitution forms, apart from those of its objective.
  [[nodiscard]] std::size_t longest_sum() const { return longest_sum_; }
  /// About how many multiplications it takes to bound a box with intervals alone, and with substitution too.
  [[nodiscard]] double rough_work() const { return rough_work_; }
  [[nodiscard]] double linear_work() const { return linear_work_; }

 private:
  void fold_biases(std::span<const ValueId> wanted);
  void group();
  void estimate(std::size_t wanted);

  Elements walked_;
  std::size_t inputs_;
  std::vector<Element> elements_;
  std::vector<ElementLayer> layers_;
  std::vector<std::uint8_t> may_narrow_;
  std::vector<std::uint8_t> feeds_nonlinear_;
  bool rounds_ = false;
  std::size_t widest_ = 0;
  std::size_t phase_count_ = 0;
  std::size_t longest_sum_ = 0;
  double rough_work_ = 1;
  double linear_work_ = 1;
};

}  // namespace lpcheck
