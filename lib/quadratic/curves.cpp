#include "lib/quadratic/curves.hpp"

#include <array>

#include "lib/bounds/relaxation.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck::quadratic {
namespace {

using CellEnds = std::array<double, kCells + 1>;
/// For each cell, the range of an activation less its chord over that cell.
using Bulges = std::array<Enclosure, kCells>;

/// A place is known no better than to a cell, whose ends have this variance around its middle.
constexpr double kVarianceOfACell = 0.25;
/// Products of a few such numbers are still far from underflow.
constexpr double kLeastRadius = 1e-30;

/// A function strays from its chord over a width w by at most |f''| w² / 8, to the side that the sign of f'' allows.
Bulges smooth_bulges(const Activation& activation, const CellEnds& ends) {
  constexpr std::size_t kCellsOfAStretch = 8;
  Bulges bulges;
  for (std::size_t first = 0; first < kCells; first += kCellsOfAStretch) {
    const Enclosure stretch{ends[first], ends[first + kCellsOfAStretch]};
    const Enclosure values = activation.image(stretch);
    const Enclosure bend = values.is_bounded() ? activation.smooth()->second_derivative(stretch, values) : values;
    double widest = 0;
    for (std::size_t j = first; j < first + kCellsOfAStretch; ++j) widest = std::max(widest, ends[j + 1] - ends[j]);
    const Enclosure width = Enclosure::at(round_up(widest));
    std::fill_n(&bulges[first], kCellsOfAStretch,
                bend.is_bounded() ? -0.125 * bend.hull(Enclosure()) * width * width : Enclosure::whole());
  }
  return bulges;
}

/// Each kink adds at most its change of slope times a quarter of the cell.
Bulges kink_bulges(std::span<const LinearPiece> pieces, const CellEnds& ends) {
  Bulges bulges{};
  for (std::size_t p = 1; p < pieces.size(); ++p) {
    const Enclosure turn = Enclosure::at(pieces[p].line.slope) - Enclosure::at(pieces[p - 1].line.slope);
    for (std::size_t j = 0; j < kCells; ++j) {
      if (ends[j] < pieces[p].start && pieces[p].start < ends[j + 1])
        bulges[j] = bulges[j] - round_up(ends[j + 1] - ends[j]) / 4 * turn.hull(Enclosure());
    }
  }
  return bulges;
}

/// The least curvature with which a parabola through the ends of this cell clears all the other ends.
void clear_other_ends(const Matrix& heights, std::size_t cell, double floor, std::span<double> curvatures) {
  std::ranges::fill(curvatures, floor);
  with_widest_vectors([=, all = heights.column(0).data(), stride = heights.stride()] {
    const double* const left = all + cell * stride;
    const double* const right = left + stride;
    for (std::size_t end = 0; end <= kCells; ++end) {
      const double t = static_cast<double>(end) - static_cast<double>(cell);
      if (t == 0 || t == 1) continue;
      const double inverse = 1 / (t * (t - 1));
      const double* const other = all + end * stride;
      for (std::size_t i = 0; i < curvatures.size(); ++i) {
        const double needed = (other[i] - left[i] - (right[i] - left[i]) * t) * inverse;
        curvatures[i] = needed > curvatures[i] ? needed : curvatures[i];
      }
    }
  });
}

}  // namespace

bool Curves::set(std::size_t neuron, const NeuronRange& range) {
  const Activation& activation = *range.activation;
  CellEnds ends{};
  for (std::size_t j = 0; j <= kCells; ++j) ends[j] = range.start + range.cell * static_cast<double>(j);
  const Enclosure whole{ends.front(), ends.back()};
  // The ends are rounded too.
  const double input_error = round_up(range.input_error + 4 * kRounding * whole.magnitude());
  const Enclosure slopes = chord_slopes(activation, whole.widened(input_error));
  if (!whole.is_bounded() || !slopes.is_bounded()) return false;

  std::array<Enclosure, kCells + 1> values;
  for (std::size_t j = 0; j <= kCells; ++j) {
    values[j] =
        activation.smooth() != nullptr ? activation.smooth()->at(ends[j]) : activation.image(Enclosure::at(ends[j]));
    if (!values[j].is_bounded()) return false;
  }
  const Bulges bulges = activation.smooth() != nullptr ? smooth_bulges(activation, ends)
                                                       : kink_bulges(activation.pieces_over(whole), ends);
  const double slope = (values.back().middle() - values.front().middle()) / kCells;
  const double error = round_up(round_up(slopes.magnitude() * input_error) + range.output_error);
  Enclosure all{kInfinity, -kInfinity};
  for (std::size_t j = 0; j <= kCells; ++j) {
    const Enclosure bulge = bulges[std::max<std::size_t>(j, 1) - 1].hull(bulges[std::min(j, kCells - 1)]);
    if (!bulge.is_bounded()) return false;
    values[j] = (values[j] + bulge - Enclosure::at(slope * static_cast<double>(j)).widened(0)).widened(error);
    all = all.hull(values[j]);
  }
  const Chord& chord = chords_[neuron] = {all.middle(), slope, std::max(radius_of(all), kLeastRadius)};
  for (std::size_t j = 0; j <= kCells; ++j) {
    low_(neuron, j) = (values[j].low - chord.offset) / chord.radius;
    high_(neuron, j) = (values[j].high - chord.offset) / chord.radius;
  }
  return all.is_bounded();
}

/// A cost is convex in the bend, so it is greatest at an end of the bend's range.
Matrix Curves::costs_at_ends(const BendCosts& costs) const {
  Matrix heights(chords_.size(), kCells + 1);
  for (std::size_t j = 0; j <= kCells; ++j) {
    for (std::size_t i = 0; i < chords_.size(); ++i) {
      const auto cost = [&](double b) { return (costs.weights[i] + costs.prices[i] * b) * b; };
      heights(i, j) = std::max(cost(low_(i, j) - costs.anchor_bends[i]), cost(high_(i, j) - costs.anchor_bends[i]));
    }
  }
  return heights;
}

Parabolas Curves::above(const BendCosts& costs, std::span<const double> variances, Curvature allowed) const {
  const std::size_t count = chords_.size();
  const Matrix heights = costs_at_ends(costs);
  Parabolas best{std::vector(count, -kInfinity), std::vector<double>(count), std::vector<double>(count)};
  std::vector<double> lowest_means(count, kInfinity);
  std::vector<double> curvatures(count);
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    clear_other_ends(heights, cell, allowed == Curvature::kAnySign ? -kInfinity : 0, curvatures);
    for (std::size_t i = 0; i < count; ++i) {
      const double t = costs.anchor_places[i] - static_cast<double>(cell);
      const double rise = heights(i, cell + 1) - heights(i, cell);
      const double spread = t * (t - 1) + std::max(variances[i], kVarianceOfACell);
      const double mean = heights(i, cell) + rise * t + curvatures[i] * spread;
      if (!(mean < lowest_means[i])) continue;
      lowest_means[i] = mean;
      best.slopes[i] = rise + curvatures[i] * (2 * t - 1);
      best.curvatures[i] = curvatures[i];
    }
  }

  // Only this needs to be right. A cost less a line is convex, so in a quadrilateral it is greatest at a corner; and
  // within a cell a parabola dips below its chord by at most a quarter of its curvature.
  for (std::size_t j = 0; j <= kCells; ++j) {
    for (std::size_t i = 0; i < count; ++i) {
      const double t = static_cast<double>(j) - costs.anchor_places[i];
      best.heights[i] = std::max(best.heights[i], heights(i, j) - (best.slopes[i] + best.curvatures[i] * t) * t);
    }
  }
  for (std::size_t i = 0; i < count; ++i) best.heights[i] += std::max(best.curvatures[i], 0.0) / 4;
  return best;
}

double Curves::bend_at(std::size_t neuron, double place) const {
  place = place > 0 ? std::min<double>(place, kCells) : 0;
  const std::size_t cell = std::min(static_cast<std::size_t>(place), kCells - 1);
  const auto middle = [&](std::size_t j) { return (low_(neuron, j) + high_(neuron, j)) / 2; };
  return std::clamp(std::lerp(middle(cell), middle(cell + 1), place - static_cast<double>(cell)), -1.0, 1.0);
}

std::vector<double> Curves::bend_variances(std::span<const double> anchor_places, std::span<const double> anchor_bends,
                                           std::span<const double> variances) const {
  std::vector<double> greatest(chords_.size(), kLeastRadius);
  for (std::size_t j = 0; j <= kCells; ++j) {
    for (std::size_t i = 0; i < greatest.size(); ++i) {
      const double b = std::max(high_(i, j) - anchor_bends[i], anchor_bends[i] - low_(i, j));
      const double t = static_cast<double>(j) - anchor_places[i];
      const double variance = variances[i] + kVarianceOfACell;
      greatest[i] = std::max(greatest[i], b * b * variance / (t * t + variance));
    }
  }
  return greatest;
}

}  // namespace lpcheck::quadratic
