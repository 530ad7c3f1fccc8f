#pragma once

#include <span>
#include <vector>

#include "lib/interpret/calibration.hpp"

namespace lpcheck {

/// The states and responses of some of a dataset's rows.
class StepSample {
 public:
  /// The data and the rows must outlive it.
  StepSample(const Dataset& data, std::span<const std::size_t> rows);

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  /// A column for each state.
  [[nodiscard]] const std::vector<std::vector<double>>& states() const { return states_; }
  [[nodiscard]] std::vector<double> responses(std::size_t neuron) const;

 private:
  const Dataset& data_;
  std::span<const std::size_t> rows_;
  std::vector<std::vector<double>> states_;
};

/// One side of a band's rule.
struct BandBound {
  /// The state that it bounds; 0 for a slab's weighted sum.
  std::size_t axis = 0;
  /// +1 for an upper bound and -1 for a lower one.
  int outward = 1;
  double value = 0;
  /// The unit in which a state's distance from the bound is scored.
  double scale = 1;
  /// How far the band's states range along the axis.
  double width = 0;
  /// For a slab, the greatest sum of the sizes of its terms in the band, which bounds the effect of rounding the
  /// states.
  double magnitude = 0;

  [[nodiscard]] double excess(double position) const { return outward * (position - value) / scale; }
};

/// A neuron's response cut into bands, with the bounds that each band's states keep to.
struct Bands {
  /// A band holds the responses above the edge before it, up to its own. The last has none.
  std::vector<double> edges;
  /// A slab's weight for each state; empty for boxes.
  std::vector<double> weights;
  std::vector<std::vector<BandBound>> bounds;

  [[nodiscard]] std::size_t band_of(double response) const;
  /// A slab's weighted sum at each step; empty for boxes.
  [[nodiscard]] std::vector<double> weighted_sums(const StepSample& steps) const;
  /// How far each step's state is outside the bounds of its response's band, in their scales. Negative within them.
  [[nodiscard]] std::vector<double> scores(const StepSample& steps, std::size_t neuron) const;
};

/// The responses of those ranks, less any that would leave a band with too few rows.
std::vector<double> band_edges(std::vector<double> responses, std::span<const std::size_t> ranks);
/// For each neuron, the least-squares weight of each state.
std::vector<std::vector<double>> regression_weights(const StepSample& steps, std::size_t neurons);

/// For each neuron. Weights and scales have few digits, so that a program can state exactly what was scored.
std::vector<Bands> fit_bands(const StepSample& steps, std::size_t neurons, RuleShape shape);

/// Rounded to a number of significant digits.
double significant(double value, int digits);

}  // namespace lpcheck
