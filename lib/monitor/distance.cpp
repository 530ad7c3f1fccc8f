#include "lib/monitor/distance.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "lib/support/simd.hpp"
#include "lib/support/spacing.hpp"

namespace lpcheck {

Covariance Covariance::over(std::size_t neuron_count, std::size_t state_count) {
  return {evenly_spaced(neuron_count, kMostOfEach), evenly_spaced(state_count, kMostOfEach)};
}

double Covariance::ridge(std::size_t column) const {
  if (column >= neurons.size()) return kStateRidge;
  return states.empty() ? kRidgeOfResponsesAlone : kRidgeBesideStates;
}

Covariance Covariance::of_responses() const {
  Covariance part = *this;
  part.states.clear();
  part.centres.resize(neurons.size());
  part.scales.resize(neurons.size());
  part.correlations.resize(triangle_start(neurons.size()));
  return part;
}

Covariance Covariance::of_states() const {
  Covariance part{.states = states};
  for (std::size_t i = neurons.size(); i < columns(); ++i) {
    part.centres.push_back(centres[i]);
    part.scales.push_back(scales[i]);
    for (std::size_t j = neurons.size(); j <= i; ++j) part.correlations.push_back(correlations[triangle_start(i) + j]);
  }
  return part;
}

std::vector<double> whitening_of(const Covariance& covariance) {
  // Row i of W takes from column i what the earlier rows explain, and scales the rest to a variance of 1.
  std::vector<double> whitening(covariance.correlations.size());
  for (std::size_t i = 0; i < covariance.columns(); ++i) {
    const double* correlations = &covariance.correlations[triangle_start(i)];
    double* row = &whitening[triangle_start(i)];
    double variance = correlations[i] + covariance.ridge(i);
    row[i] = 1;
    for (std::size_t j = 0; j < i; ++j) {
      const double* earlier = &whitening[triangle_start(j)];
      double shared = 0;
      for (std::size_t k = 0; k <= j; ++k) shared += earlier[k] * correlations[k];
      for (std::size_t k = 0; k <= j; ++k) row[k] -= shared * earlier[k];
      variance -= shared * shared;
    }
    if (!(variance > covariance.ridge(i) / 2)) return {};
    for (std::size_t k = 0; k <= i; ++k) row[k] /= std::sqrt(variance);
  }
  return whitening;
}

Distance::Distance(const Covariance& covariance)
    : covariance_{covariance.neurons, covariance.states, covariance.centres, covariance.scales} {
  const std::vector<double> whitening = whitening_of(covariance);
  for (std::size_t group = 0; group < covariance.columns(); group += kLanes) {
    for (std::size_t column = 0; column < group + kLanes; ++column) {
      for (std::size_t row = group; row < group + kLanes; ++row) {
        const bool is_inside = column <= row && row < covariance.columns();
        weights_.push_back(is_inside ? static_cast<float>(whitening.at(triangle_start(row) + column)) : 0);
      }
    }
  }
}

namespace {

/// For the groups of rows from `first` on, and gives the weights of the next. Each sum keeps its order, but several at
/// once need not wait for each other.
template <std::size_t kGroups>
const float* add_whitened_squares(const float* weights, const float* values, std::size_t first, double& square) {
  constexpr std::size_t kLanes = Distance::kLanes;
  using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;
  std::array<const float*, kGroups> starts{};
  for (std::size_t g = 0; g < kGroups; weights += (first + ++g * kLanes) * kLanes) starts[g] = weights;
  Lanes sums[kGroups] = {};  // NOLINT(modernize-avoid-c-arrays)
  const auto add = [&](std::size_t g, std::size_t column) {
    Lanes row;
    std::memcpy(&row, starts[g] + column * kLanes, sizeof(row));
    sums[g] += row * values[column];  // NOLINT(modernize-avoid-c-arrays): the array is captured
  };
  for (std::size_t column = 0; column < first + kLanes; ++column) {
    for (std::size_t g = 0; g < kGroups; ++g) add(g, column);
  }
  for (std::size_t g = 0; g < kGroups; ++g) {
    for (std::size_t column = first + kLanes; column < first + (g + 1) * kLanes; ++column) add(g, column);
    for (std::size_t lane = 0; lane < kLanes; ++lane) square += static_cast<double>(sums[g][lane]) * sums[g][lane];
  }
  return weights;
}

}  // namespace

double Distance::operator()(std::span<const double> responses, std::span<const double> state) const {
  const std::size_t neurons = covariance_.neurons.size();
  const std::size_t columns = covariance_.columns();
  std::array<float, 2 * Covariance::kMostOfEach> scaled{};
  for (std::size_t c = 0; c < columns; ++c) {
    const double value = c < neurons ? responses[covariance_.neurons[c]] : state[covariance_.states[c - neurons]];
    scaled[c] =
        static_cast<float>(std::clamp((value - covariance_.centres[c]) / covariance_.scales[c], -kFurthest, kFurthest));
  }
  return with_widest_vectors([values = scaled.data(), weights = weights_.data(), columns] {
    constexpr std::size_t kGroupsAtOnce = 4;
    double square = 0;
    const float* weight = weights;
    std::size_t first = 0;
    for (; first + (kGroupsAtOnce - 1) * kLanes < columns; first += kGroupsAtOnce * kLanes)
      weight = add_whitened_squares<kGroupsAtOnce>(weight, values, first, square);
    for (; first < columns; first += kLanes) weight = add_whitened_squares<1>(weight, values, first, square);
    return square;
  });
}

}  // namespace lpcheck
