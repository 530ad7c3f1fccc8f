#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "lib/network/graph.hpp"

/// The inner loops of the bounds, on the widest vector instructions that the processor has. They work on many
/// objectives at once: each value of the graph has a row of numbers, with a lane for each objective.
namespace lpcheck {

/// Rows are whole blocks of this many lanes.
inline constexpr std::size_t kLaneBlock = 8;
inline std::size_t round_up_to_lanes(std::size_t count) { return (count + kLaneBlock - 1) / kLaneBlock * kLaneBlock; }

/// A linear function of up to two operands.
struct LinearBound {
  std::array<double, 2> slopes{};
  double offset = 0;
};

/// The two linear functions of its operands between which a value lies throughout a box.
struct ValueBounds {
  LinearBound lower;
  LinearBound upper;
  /// At least the sum of the sizes of the terms that replace the value. Infinite if it may be undefined.
  double magnitude = 0;
  std::array<ValueId, 2> operands{};
  std::uint8_t operand_count = 0;
  /// If it is adjustable, each bound still holds after adding any share from 0 to 1 of its adjustment.
  bool adjustable = false;
  LinearBound lower_adjustment;
  LinearBound upper_adjustment;
};

namespace kernels {

/// Replaces one value by its upper bound in the lanes where its coefficient is positive, and elsewhere by its lower.
struct Replacement {
  const ValueBounds* bounds;
  const double* coefficients;
  /// The share of the adjustment in each lane. Null for none.
  const double* adjustments;
  /// The operands' rows, and whether each holds coefficients already.
  std::array<double*, 2> operands;
  std::array<bool, 2> accumulate;
};

/// Adds the constant terms to `offsets`, and the sizes of all terms to `scales`.
void replace(std::span<const Replacement> replacements, std::size_t lanes, double* offsets, double* scales);

/// A step of the forward pass that finds how to adjust the slopes. Its rows are one block long.
struct Descent {
  const ValueBounds* bounds;
  const double* coefficients;
  double* adjustments;
  std::array<const double*, 2> operands;
  double* value;
};

/// Gives each value that of the bound which replaced it, and moves the share of its adjustment by `step` in the
/// direction that lowers the coefficient times that bound. Shares stay from 0 to 1.
void descend(std::span<const Descent> descents, double step);

struct Source {
  const double* row;
  std::size_t weight;  ///< its place among each target's weights
};
struct Target {
  double* row;
  const double* weights;
  bool accumulate;
};

/// Gives each target the weighted sum of the sources.
void multiply(std::span<const Source> sources, std::span<const Target> targets, std::size_t lanes);

struct IntervalTerm {
  const double* weights;
  double middle;
  double radius;
};
struct IntervalSums {
  double* middles;
  double* radii;
  /// The sums of the sizes of the middles' terms.
  double* sizes;
};

/// Weighs intervals for `count` outputs, which is whole blocks. Rounding is left to the caller.
void weigh(std::span<const IntervalTerm> terms, std::size_t count, IntervalSums sums);

}  // namespace kernels
}  // namespace lpcheck
