#include "lib/train/training_state.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/support/error.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck {

std::span<double> state_entry(TrainingState& state, const std::string& name, std::vector<double> initial) {
  const std::size_t size = initial.size();
  if (!state.contains(name)) state[name] = std::move(initial);
  std::vector<double>& entry = state[name];
  if (entry.size() != size) refuse("the checkpoint does not fit these settings: its {} has another size", name);
  return entry;
}

Adam::Adam(TrainingState& state, const std::string& name, std::vector<double> initial,
           const std::vector<bool>& trainable)
    : trainable_(trainable.begin(), trainable.end()),
      first_(state_entry(state, name + ".first", std::vector<double>(initial.size()))),
      second_(state_entry(state, name + ".second", std::vector<double>(initial.size()))),
      weights_(state_entry(state, name + ".weights", std::move(initial))),
      steps_(state_entry(state, name + ".steps", {0})[0]) {}

void Adam::step(std::span<const double> gradient, double rate, double clip) {
  static constexpr double kFirstDecay = 0.9;
  static constexpr double kSecondDecay = 0.999;
  static constexpr double kEpsilon = 1e-5;
  const auto slope_at = [gradient, trainable = std::span(trainable_)](std::size_t i) {
    const double slope = gradient[i];
    return trainable[i] != 0 ? slope : 0;
  };
  const double squares = with_widest_vectors([=, count = weights_.size()] {
    constexpr std::size_t kLanes = 4;
    std::array<double, kLanes> sums{};
    for_each_in_lanes<kLanes>(count, [&](std::size_t lane, std::size_t i) { sums[lane] += slope_at(i) * slope_at(i); });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  });
  if (!std::isfinite(squares)) refuse("training diverged: a gradient is not finite; try a lower learning rate");
  const double scale = clip > 0 && squares > clip * clip ? clip / std::sqrt(squares) : 1;
  ++steps_;
  const double stride = rate / (1 - std::pow(kFirstDecay, steps_));
  const double second_correction = 1 / (1 - std::pow(kSecondDecay, steps_));
  with_widest_vectors([=, first = first_, second = second_, weights = weights_] {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double slope = slope_at(i) * scale;
      first[i] += (1 - kFirstDecay) * (slope - first[i]);
      second[i] += (1 - kSecondDecay) * (slope * slope - second[i]);
    }
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] -= stride * first[i] / (std::sqrt(second[i] * second_correction) + kEpsilon);
  });
}

Adam optimiser_for(TrainingState& state, const std::string& name, const Graph& graph,
                   const std::vector<double>& extra) {
  std::vector<double> weights(graph.weights().begin(), graph.weights().end());
  weights.insert(weights.end(), extra.begin(), extra.end());
  std::vector<bool> trainable(weights.size(), true);
  for (const Parameter& parameter : graph.parameters()) {
    std::fill_n(trainable.begin() + static_cast<std::ptrdiff_t>(parameter.offset), parameter.size, parameter.trainable);
  }
  return {state, name, std::move(weights), trainable};
}

}  // namespace lpcheck
