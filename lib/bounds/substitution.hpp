#pragma once

#include <memory>

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "lib/bounds/kernels.hpp"
#include "lib/bounds/layers.hpp"
#include "lib/bounds/plane.hpp"

namespace lpcheck {

/// A term of a sum of a graph's values. The weight may be a few roundings away from the one that is meant.
struct Weighted {
  ValueId value = 0;
  double weight = 1;
};

/// A sum to be bounded from above; or from below, with a sign of -1.
struct Objective {
  std::span<const Weighted> sum;
  double sign = 1;
};

/// All that is known of a graph's values over one box.
struct BoxBounds {
  // By value. The bounds of an input are the ends of its side, and those of a row of a matrix are just its constant,
  // give or take its rounding.
  std::vector<Enclosure> ranges;
  std::vector<ValueBounds> linear;
  /// For each matrix, by layer, the places of its operands that are not zero throughout the box.
  std::vector<std::vector<std::uint32_t>> live_operands;
};

/// Turns objectives into planes over the inputs, by replacing values with their linear bounds from the last layer to
/// the first. It takes many objectives at once, one in each lane.
class Substitution {
 public:
  static constexpr std::size_t kMostLanes = 32;

  explicit Substitution(const Layers& layers);

  void run(const BoxBounds& bounds, std::span<const Objective> objectives);
  /// Runs at most kLaneBlock objectives again and again, each time with slopes that are adjusted to lower the peaks.
  /// The first call starts from the closest lines.
  void run_adjusted(const BoxBounds& bounds, std::span<const Objective> objectives, bool first);
  /// After an adjusted run, moves each share of an adjustment by this much, in the direction that lowers the peak.
  void adjust(const BoxBounds& bounds, double step);
  /// After an adjusted run, the slope that replaced the value in the first lane, if it could be adjusted.
  [[nodiscard]] std::optional<double> adjusted_slope(const BoxBounds& bounds, ValueId value) const;

  /// At least the objective's greatest value in the box. Infinite if it may be undefined there.
  [[nodiscard]] double peak(std::size_t lane) const { return peaks_[lane]; }
  /// These mean nothing unless the peak is finite.
  [[nodiscard]] double slope(std::size_t lane, ValueId input) const {
    return is_used(input) ? coefficients(input)[lane] : 0;
  }
  void read_plane(std::size_t lane, Plane& plane) const;

  /// After a run, how much of its objectives' distance from their planes is owed to each side of the box. Each lane
  /// counts by its weight. Only the listed sides are measured, kMostLanes at most.
  void blame_sides(const BoxBounds& bounds, std::span<const double> lane_weights, std::span<const ValueId> sides,
                   std::span<double> blame);

 private:
  /// Rows for every value, whose memory is not touched until it is used.
  class Rows {
   public:
    explicit Rows(std::size_t values) : blocks_(new Block[values * kMostLanes / kLaneBlock]) {}
    [[nodiscard]] double* row(ValueId value, std::size_t lanes) const {
      return blocks_[0].lanes.data() + value * lanes;
    }

   private:
    struct alignas(kLaneBlock * sizeof(double)) Block {
      std::array<double, kLaneBlock> lanes;
    };
    std::unique_ptr<Block[]> blocks_;  // NOLINT(modernize-avoid-c-arrays): a vector would fill them with zeros
  };
  using Lanes = std::array<double, kMostLanes>;

  [[nodiscard]] double* coefficients(ValueId value) const { return coefficients_.row(value, lanes_); }
  [[nodiscard]] bool is_used(ValueId value) const { return used_in_run_[value] == run_; }
  /// Marks the value as having coefficients, and says whether it had them before.
  bool use(ValueId value) { return std::exchange(used_in_run_[value], run_) == run_; }

  void substitute(const BoxBounds& bounds, std::span<const Objective> objectives, bool adjusted);
  std::size_t replace_used(const BoxBounds& bounds, std::span<const ValueId> values, bool adjusted);
  void substitute_layer(const BoxBounds& bounds, std::size_t position, bool adjusted);
  enum class Forward : std::uint8_t { kValues, kMotions, kAllMotions };
  void multiply_forwards(const BoxBounds& bounds, std::size_t position, std::size_t lanes, Forward pass);
  void pass_on_motion(const BoxBounds& bounds, const Element& element, std::size_t lanes, Lanes& spread);
  [[nodiscard]] double relaxation_error(const BoxBounds& bounds, ValueId value, std::span<const double> weights) const;

  const Layers* layers_;
  std::vector<ValueId> inputs_;
  std::size_t lanes_ = 0;
  std::uint64_t run_ = 0;
  std::vector<std::uint64_t> used_in_run_;
  Rows coefficients_;
  Rows adjustments_;
  /// For the passes that go forwards.
  Rows forward_;
  Lanes offsets_{};
  Lanes scales_{};
  Lanes plane_offsets_{};
  Lanes peaks_{};
  // Each has room for the widest layer.
  std::vector<kernels::Descent> descents_;
  std::vector<kernels::Replacement> replacements_;
  std::vector<kernels::Source> sources_;
  std::vector<kernels::Target> targets_;
};

}  // namespace lpcheck
