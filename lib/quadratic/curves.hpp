#pragma once

#include <span>
#include <vector>

#include "lib/network/activation.hpp"
#include "lib/quadratic/matrix.hpp"

namespace lpcheck::quadratic {

/// A neuron's input is measured in cells of its range: its *place* runs from 0 to this.
inline constexpr std::size_t kCells = 32;

/// A neuron's output is offset + slope × place + radius × bend, where its *bend* is between -1 and 1.
struct Chord {
  double offset = 0;
  double slope = 0;
  double radius = 0;
};

/// A neuron whose input is within `input_error` of start + cell × place, and whose output is within `output_error` of
/// the activation's value there.
struct NeuronRange {
  const Activation* activation = nullptr;
  double start = 0;
  double cell = 0;
  double input_error = 0;
  double output_error = 0;
};

/// For each neuron, with b its bend less the anchor's and t its place less the anchor's: weight × b + price × b².
struct BendCosts {
  std::span<const double> weights;
  std::span<const double> prices;
  std::span<const double> anchor_places;
  std::span<const double> anchor_bends;
};

/// For each neuron, height + slope × t + curvature × t².
struct Parabolas {
  std::vector<double> heights;
  std::vector<double> slopes;
  std::vector<double> curvatures;
};

/// How some neurons' bends depend on their places. It keeps a range of bends at each end of each cell; within a cell, a
/// neuron stays in the quadrilateral between those.
class Curves {
 public:
  enum class Curvature : bool { kAnySign, kNotNegative };

  Curves() = default;
  explicit Curves(std::size_t neurons) : low_(neurons, kCells + 1), high_(neurons, kCells + 1), chords_(neurons) {}

  /// False if the activation cannot be bounded over the range.
  bool set(std::size_t neuron, const NeuronRange& range);

  [[nodiscard]] std::span<const Chord> chords() const { return chords_; }
  /// Parabolas that lie above the costs at every place, but for a few roundings of their terms. Each is the lowest on
  /// average, if its t has a mean of 0 and that variance. No price is negative.
  [[nodiscard]] Parabolas above(const BendCosts& costs, std::span<const double> variances, Curvature allowed) const;

  // These only steer.

  [[nodiscard]] double bend_at(std::size_t neuron, double place) const;
  /// The greatest mean square of b, likewise.
  [[nodiscard]] std::vector<double> bend_variances(std::span<const double> anchor_places,
                                                   std::span<const double> anchor_bends,
                                                   std::span<const double> variances) const;

 private:
  [[nodiscard]] Matrix costs_at_ends(const BendCosts& costs) const;

  // A row for each neuron, and a column for each end.
  Matrix low_;
  Matrix high_;
  std::vector<Chord> chords_;
};

}  // namespace lpcheck::quadratic
