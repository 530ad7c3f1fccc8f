#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lpcheck {

/// Where row `row` starts in a lower triangle that is stored by rows, with its diagonal.
constexpr std::size_t triangle_start(std::size_t row) { return row * (row + 1) / 2; }

/// The mean, the scale and the correlations of a healthy robot's responses and states.
struct Covariance {
  /// Of a wider layer, or of more states, this many are taken at even intervals.
  static constexpr std::size_t kMostOfEach = 256;
  /// A ridge is added to each scaled variance. Beside the states, the responses get a large one: they are nearly a
  /// function of the state, and the distance would otherwise mostly measure faint departures from it, which do no harm.
  static constexpr double kStateRidge = 0.01;
  static constexpr double kRidgeBesideStates = 1;
  static constexpr double kRidgeOfResponsesAlone = 0.03;

  /// The positions of the columns among the program's neurons, and among its states. The neurons' columns come first.
  std::vector<std::size_t> neurons;
  std::vector<std::size_t> states;
  std::vector<double> centres;
  std::vector<double> scales;
  /// A lower triangle.
  std::vector<double> correlations;

  /// With the columns chosen, and no figures yet.
  static Covariance over(std::size_t neuron_count, std::size_t state_count);
  [[nodiscard]] std::size_t columns() const { return neurons.size() + states.size(); }
  [[nodiscard]] double ridge(std::size_t column) const;
  [[nodiscard]] Covariance of_responses() const;
  [[nodiscard]] Covariance of_states() const;
};

/// The lower triangle W for which |W u|^2 is the squared Mahalanobis distance of the scaled values u. It is empty if
/// these are not the correlations of any values.
std::vector<double> whitening_of(const Covariance& covariance);

/// A squared Mahalanobis distance. It allocates nothing, and any number of threads may use it at once.
class Distance {
 public:
  /// The rows of W that are summed side by side.
  static constexpr std::size_t kLanes = 8;
  /// In scales. Anything further counts as this far, so that floats do not overflow.
  static constexpr double kFurthest = 1e6;

  /// whitening_of() must give something for it.
  explicit Distance(const Covariance& covariance);

  /// `state` may be empty if there are only responses among the columns.
  [[nodiscard]] double operator()(std::span<const double> responses, std::span<const double> state) const;
  /// For each group of kLanes rows, and each column up to the group's last, the group's weights.
  [[nodiscard]] const std::vector<float>& weights() const { return weights_; }

 private:
  Covariance covariance_;
  std::vector<float> weights_;
};

}  // namespace lpcheck
