#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/bounds/circuit.hpp"
#include "lib/bounds/plane.hpp"

namespace lpcheck {

/// A term of a sum of a circuit's values. The weight may be the nearest double to the one that is meant.
struct Weighted {
  ValueId value = 0;
  double weight = 1;
};

/// Sound bounds on a circuit's values over a cell: in real arithmetic, no input in the cell gives a value outside them.
/// Intervals go forwards, and are tightened by substituting linear relaxations backwards to the inputs, as in CROWN
/// (Zhang, Weng, Chen, Hsieh and Daniel, NeurIPS 2018). One thread at a time may use it. The circuit must outlive it.
class Bounder {
 public:
  /// Only the wanted values may be asked about.
  Bounder(const Circuit& circuit, std::span<const ValueId> wanted);

  /// With intervals alone, which is all that a single state needs.
  void bound_roughly(const Cell& cell) { propagate(cell, false); }
  void bound(const Cell& cell) { propagate(cell, affordable_); }

  [[nodiscard]] const Cell& cell() const { return cell_; }
  /// If any value may be undefined in the cell, as a logarithm of zero is, all but the inputs get the whole line.
  [[nodiscard]] Enclosure range(ValueId value) const {
    return (defined_ && ranges_[value].is_bounded()) || value < cell_.size() ? ranges_[value] : Enclosure::whole();
  }
  [[nodiscard]] Enclosure range(std::span<const Weighted> sum) const;
  /// A plane that is at least `sign` times the sum throughout the cell. Nothing after a rough bound.
  [[nodiscard]] std::optional<Plane> ceiling(std::span<const Weighted> sum, double sign);

  /// Tells it the box that its cells are parts of, which side_to_split() needs.
  void set_whole(const Cell& whole);
  /// The side of the cell whose halving should narrow these values most. Nothing once all that matter are as narrow as
  /// doubles allow.
  [[nodiscard]] std::optional<std::size_t> side_to_split(std::span<const ValueId> open);

  /// About how many multiplications bound() and bound_roughly() take.
  [[nodiscard]] double work() const { return affordable_ ? linear_work_ : rough_work_; }
  [[nodiscard]] double rough_work() const { return rough_work_; }

 private:
  struct Step {
    ValueId id;
    bool tighten;      ///< a curve or a product reads it, and intervals may overestimate it
    bool consecutive;  ///< its operands are
  };

  void propagate(const Cell& cell, bool linear);
  [[nodiscard]] Enclosure affine_range(const Step& step);
  void relax(ValueId id);
  void tighten(ValueId id);
  bool substitute(std::span<const Weighted> sum, double sign, Plane& plane);
  void pass_influence(ValueId id, double influence);

  const Circuit& circuit_;
  std::vector<Step> steps_;  ///< all wanted values but the inputs, in order
  double sum_error_ = 0;     ///< the relative error of the longest sum in substitute()
  double rough_work_ = 1;
  double linear_work_ = 1;
  bool affordable_ = true;

  Cell cell_;
  bool linear_ = false;
  bool defined_ = false;
  // By value.
  std::vector<Enclosure> ranges_;
  std::vector<Relaxation> relaxations_;  ///< in its first operand
  std::vector<double> second_slopes_;    ///< of a product, in its second
  std::vector<double> magnitudes_;       ///< at least the sum of the sizes of the terms that replace it
  std::vector<double> whole_widths_;
  std::vector<double> coefficients_;  ///< all zero between calls
  Plane scratch_;
};

}  // namespace lpcheck
