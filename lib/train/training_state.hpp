#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "lib/network/graph.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {

/// All that a run of training has learnt or remembers, as named lists of numbers. The trainer works on them in
/// place, so a checkpoint is a copy of this and nothing can be left out of it.
using TrainingState = std::map<std::string, std::vector<double>>;

/// The list of that name, which is made from `initial` unless the state has one. Throws an InputError if its size
/// differs.
std::span<double> state_entry(TrainingState& state, const std::string& name, std::vector<double> initial);

/// RunningMoments that are kept in three numbers of the state.
struct StoredMoments {
  std::span<double> numbers;

  [[nodiscard]] RunningMoments get() const { return {numbers[0], numbers[1], numbers[2]}; }
  void add(double value) const {
    RunningMoments moments = get();
    moments.add(value);
    std::ranges::copy(std::array{moments.count, moments.mean, moments.squares}, numbers.begin());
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
