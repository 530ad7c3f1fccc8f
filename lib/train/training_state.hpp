#pragma once

#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "lib/network/graph.hpp"

namespace lpcheck {

/// All that a run of training has learnt or remembers, as named lists of numbers. The trainer works on them in
/// place, so a checkpoint is a copy of this and nothing can be left out of it.
using TrainingState = std::map<std::string, std::vector<double>>;

/// The list of that name, which is made from `initial` unless the state has one. Throws an InputError if its size
/// differs.
std::span<double> state_entry(TrainingState& state, const std::string& name, std::vector<double> initial);

/// Welford's running mean and variance, kept in three numbers.
struct RunningMoments {
  std::span<double> count_mean_squares;

  void add(double value) const {
    const double deviation = value - mean();
    count_mean_squares[1] += deviation / ++count_mean_squares[0];
    count_mean_squares[2] += deviation * (value - mean());
  }
  [[nodiscard]] double mean() const { return count_mean_squares[1]; }
  [[nodiscard]] double deviation() const {
    return count_mean_squares[0] < 2 ? 1 : std::sqrt(count_mean_squares[2] / count_mean_squares[0] + 1e-8);
  }
};

/// Adam over a list of weights in the state.
class Adam {
 public:
  /// Only the weights marked `trainable` ever change.
  Adam(TrainingState& state, const std::string& name, std::vector<double> initial, const std::vector<bool>& trainable);

  [[nodiscard]] std::span<double> weights() const { return weights_; }
  /// A gradient longer than `clip` is shortened to it, unless that is 0.
  void step(std::span<const double> gradient, double rate, double clip);

 private:
  /// 1 or 0, as wide as a weight so that the loops vectorise.
  std::vector<double> trainable_;
  std::span<double> first_;
  std::span<double> second_;
  std::span<double> weights_;
  double& steps_;
};

/// For a graph's weights, followed by `extra` trainable ones.
Adam optimiser_for(TrainingState& state, const std::string& name, const Graph& graph,
                   const std::vector<double>& extra = {});

}  // namespace lpcheck
