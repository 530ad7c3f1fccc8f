#include "lib/interpret/bands.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "lib/support/parallel.hpp"
#include "lib/support/statistics.hpp"
#include "lib/trace/bits.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kLeastBandRows = 50;
constexpr std::size_t kMostBounds = 3;
constexpr int kWrittenDigits = 4;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

using Axes = std::vector<std::vector<double>>;

/// How bands are fitted. One margin widens every rule, and among a wide layer's thousands of bounds the one that was
/// luckiest in the fit sets it. Such a layer therefore guards against luck, which on a narrow one only loosens rules.
struct BandSettings {
  std::size_t bands;
  bool follows_neighbours;
  /// A box's bounds are chosen by what they exclude once widened by this much, in their scales.
  double expected_margin;

  /// Finer bands say more. A wide layer's many neurons make up for coarser ones, which keep its program small.
  static BandSettings for_layer(std::size_t neurons) {
    return neurons <= 32 ? BandSettings{32, false, 0} : BandSettings{16, true, 0.1};
  }
};

/// Regresses responses on standardised states, so that states in very different units count alike.
class LeastSquares {
 public:
  explicit LeastSquares(const Axes& states) : standardised_(states.front().size(), states.size()) {
    // This much ridge shares the weight among states that repeat each other.
    constexpr double kRidge = 1e-8;
    for (Eigen::Index s = 0; s < standardised_.cols(); ++s) {
      const std::vector<double>& column = states[static_cast<std::size_t>(s)];
      const auto [mean, variance] = Moments::of(column);
      inverse_spreads_.push_back(variance > 0 ? 1 / std::sqrt(variance) : 0);
      standardised_.col(s) = (view(column).array() - mean) * inverse_spreads_.back();
    }
    Eigen::MatrixXd gram = standardised_.transpose() * standardised_;
    gram.diagonal().array() += kRidge * static_cast<double>(standardised_.rows());
    factors_.compute(gram);
  }

  /// Without the states that have next to no part in the sum.
  [[nodiscard]] std::vector<double> weights(const std::vector<double>& responses) const {
    constexpr double kNegligible = 1e-4;
    const Eigen::VectorXd centred = view(responses).array() - Moments::of(responses).mean;
    const Eigen::VectorXd parts = factors_.solve(standardised_.transpose() * centred);
    const double least = kNegligible * parts.cwiseAbs().maxCoeff();
    std::vector<double> weights;
    for (const double part : parts)
      weights.push_back(std::abs(part) > least ? significant(part * inverse_spreads_[weights.size()], kWrittenDigits)
                                               : 0);
    return weights;
  }

 private:
  static Eigen::Map<const Eigen::VectorXd> view(const std::vector<double>& values) {
    return {values.data(), static_cast<Eigen::Index>(values.size())};
  }

  Eigen::MatrixXd standardised_;
  std::vector<double> inverse_spreads_;
  Eigen::LLT<Eigen::MatrixXd> factors_;
};

/// What a bound is weighed against: each axis's spread, and its values at about a thousand steps.
struct Population {
  explicit Population(const Axes& axes) {
    constexpr std::size_t kSteps = 1000;
    // Even spacing could fall in step with a gait, and see only some of its phases.
    const std::size_t stride = std::max<std::size_t>(1, axes.front().size() / kSteps);
    std::vector<std::size_t> rows(axes.front().size() / stride);
    Random random(0);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = i * stride + random.below(stride);
    for (const std::vector<double>& axis : axes) {
      spreads.push_back(Moments::of(axis).deviation());
      std::vector<double>& thinned = values.emplace_back();
      for (const std::size_t row : rows) thinned.push_back(axis[row]);
    }
  }

  std::vector<double> spreads;
  Axes values;
};

/// The few bounds that together exclude the most states, chosen greedily, in the order of their axes.
std::vector<BandBound> best_bounds(const std::vector<BandBound>& candidates, const Population& population,
                                   double widening) {
  constexpr double kLeastExcluded = 0.01;
  std::vector<Bits> excluded;
  for (const BandBound& bound : candidates) {
    const std::vector<double>& values = population.values[bound.axis];
    const double end = bound.value + bound.outward * widening * bound.scale;
    excluded.push_back(bound.outward > 0 ? ~Bits::within(values, -kUnbounded, end)
                                         : ~Bits::within(values, end, kUnbounded));
  }
  Bits remaining(population.values.front().size(), true);
  const auto gain = [&](const Bits& steps) { return static_cast<double>(steps.count_both(remaining)); };
  std::vector<BandBound> kept;
  while (kept.size() < kMostBounds) {
    const auto best = std::ranges::max_element(excluded, {}, gain);
    if (gain(*best) < kLeastExcluded * static_cast<double>(remaining.size())) break;
    kept.push_back(candidates[static_cast<std::size_t>(best - excluded.begin())]);
    remaining &= ~*best;
  }
  std::ranges::sort(kept, {}, [](const BandBound& bound) { return std::pair(bound.axis, bound.outward); });
  return kept;
}

/// The least and the greatest value in each band.
std::vector<DoubleRange> band_extents(const std::vector<double>& axis,
                                      const std::vector<std::vector<std::size_t>>& rows) {
  std::vector<DoubleRange> extents;
  for (const std::vector<std::size_t>& band : rows) {
    DoubleRange& extent = extents.emplace_back(DoubleRange{kUnbounded, -kUnbounded});
    for (const std::size_t row : band) extent = {std::min(extent.low, axis[row]), std::max(extent.high, axis[row])};
  }
  return extents;
}

/// Extremes are noisy, so each band is made to reach at least midway between its two neighbours' ends.
std::vector<DoubleRange> following_neighbours(const std::vector<DoubleRange>& recorded) {
  std::vector<DoubleRange> extents = recorded;
  for (std::size_t band = 1; band + 1 < extents.size(); ++band) {
    const DoubleRange& before = recorded[band - 1];
    const DoubleRange& after = recorded[band + 1];
    extents[band].low = std::min(extents[band].low, std::midpoint(before.low, after.low));
    extents[band].high = std::max(extents[band].high, std::midpoint(before.high, after.high));
  }
  return extents;
}

void fit_bounds(const Axes& axes, const Population& population, const std::vector<double>& responses,
                const BandSettings& settings, Bands& bands) {
  // A band in which a state is constant still needs a scale.
  constexpr double kLeastWidth = 1e-3;
  const bool is_box = bands.weights.empty();
  std::vector<std::vector<std::size_t>> rows(bands.edges.size() + 1);
  for (std::size_t row = 0; row < responses.size(); ++row) rows[bands.band_of(responses[row])].push_back(row);
  std::vector<std::vector<BandBound>> candidates(rows.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    std::vector<DoubleRange> extents = band_extents(axes[axis], rows);
    if (settings.follows_neighbours) extents = following_neighbours(extents);
    const double spread = population.spreads[axis];
    for (std::size_t band = 0; band < rows.size(); ++band) {
      const auto [low, high] = extents[band];
      const double scale = is_box ? high - low + kLeastWidth * spread : spread;
      candidates[band].insert(candidates[band].end(),
                              {{axis, -1, low, scale, high - low}, {axis, 1, high, scale, high - low}});
    }
  }
  for (const std::vector<BandBound>& own : candidates) {
    for (BandBound& bound :
         bands.bounds.emplace_back(best_bounds(own, population, is_box ? settings.expected_margin : 0)))
      bound.scale = significant(bound.scale, kWrittenDigits);
  }
}

void measure_magnitudes(const Axes& states, const std::vector<double>& responses, Bands& bands) {
  std::vector<double> sizes(responses.size());
  for (std::size_t s = 0; s < states.size(); ++s) {
    for (std::size_t row = 0; row < sizes.size(); ++row) sizes[row] += std::abs(bands.weights[s] * states[s][row]);
  }
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    for (BandBound& bound : bands.bounds[bands.band_of(responses[row])])
      bound.magnitude = std::max(bound.magnitude, sizes[row]);
  }
}

}  // namespace

double significant(double value, int digits) {
  const std::string text = fmt::format("{:.{}g}", value, digits);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

StepSample::StepSample(const Dataset& data, std::span<const std::size_t> rows) : data_(data), rows_(rows) {
  for (const std::vector<float>& state : data.states) {
    std::vector<double>& column = states_.emplace_back();
    column.reserve(rows.size());
    for (const std::size_t row : rows) column.push_back(state[row]);
  }
}

std::vector<double> StepSample::responses(std::size_t neuron) const {
  std::vector<double> column;
  column.reserve(size());
  for (const std::size_t row : rows_) column.push_back(data_.responses[neuron][row]);
  return column;
}

std::size_t Bands::band_of(double response) const {
  return static_cast<std::size_t>(std::ranges::count_if(edges, [&](double edge) { return edge < response; }));
}

std::vector<double> Bands::weighted_sums(const StepSample& steps) const {
  std::vector<double> sums(weights.empty() ? 0 : steps.size());
  for (std::size_t s = 0; s < weights.size(); ++s) {
    const double weight = weights[s];
    std::ranges::transform(sums, steps.states()[s], sums.begin(),
                           [weight](double sum, double state) { return sum + weight * state; });
  }
  return sums;
}

std::vector<double> Bands::scores(const StepSample& steps, std::size_t neuron) const {
  const std::vector<double> responses = steps.responses(neuron);
  const std::vector<double> sums = weighted_sums(steps);
  std::vector<double> scores(steps.size(), -kUnbounded);
  for (std::size_t row = 0; row < steps.size(); ++row) {
    for (const BandBound& bound : bounds[band_of(responses[row])])
      scores[row] = std::max(scores[row], bound.excess(weights.empty() ? steps.states()[bound.axis][row] : sums[row]));
  }
  return scores;
}

std::vector<double> band_edges(std::vector<double> responses, std::span<const std::size_t> ranks) {
  std::ranges::sort(responses);
  std::vector<double> edges;
  std::size_t below_last = 0;
  for (const std::size_t rank : ranks) {
    const double edge = responses[rank];
    const auto below = static_cast<std::size_t>(std::ranges::upper_bound(responses, edge) - responses.begin());
    if (std::min(below - below_last, responses.size() - below) < kLeastBandRows) continue;
    edges.push_back(edge);
    below_last = below;
  }
  return edges;
}

std::vector<std::vector<double>> regression_weights(const StepSample& steps, std::size_t neurons) {
  const LeastSquares regression(steps.states());
  std::vector<std::vector<double>> weights(neurons);
  parallel_for(neurons, [&](std::size_t n) { weights[n] = regression.weights(steps.responses(n)); });
  return weights;
}

std::vector<Bands> fit_bands(const StepSample& steps, std::size_t neurons, RuleShape shape) {
  const Population states(steps.states());
  std::optional<LeastSquares> regression;
  if (shape == RuleShape::kSlabs) regression.emplace(steps.states());
  const BandSettings settings = BandSettings::for_layer(neurons);
  std::vector<std::size_t> ranks;
  for (std::size_t band = 1; band < settings.bands; ++band) ranks.push_back((steps.size() - 1) * band / settings.bands);
  std::vector<Bands> all(neurons);
  parallel_for(neurons, [&](std::size_t n) {
    const std::vector<double> responses = steps.responses(n);
    Bands& bands = all[n];
    bands.edges = band_edges(responses, ranks);
    if (regression) {
      bands.weights = regression->weights(responses);
      const Axes sums{bands.weighted_sums(steps)};
      fit_bounds(sums, Population(sums), responses, settings, bands);
      measure_magnitudes(steps.states(), responses, bands);
    } else {
      fit_bounds(steps.states(), states, responses, settings, bands);
    }
  });
  return all;
}

}  // namespace lpcheck
