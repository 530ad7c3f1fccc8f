#include "lib/train/critic_trainer.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/parallel.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck {

CriticTrainer::CriticTrainer(const Graph& critic, Adam& optimiser, const TrainingSettings& settings,
                             std::span<const std::size_t> shard_sequences, std::size_t length)
    : optimiser_(optimiser),
      settings_(settings),
      inputs_(critic.inputs()),
      length_(length),
      value_node_(static_cast<NodeId>(critic.nodes().size() - 1)) {
  for (const std::size_t sequences : shard_sequences)
    shards_.emplace_back(critic, std::span(&value_node_, 1), sequences * length);
}

void CriticTrainer::learn(const Experience& experience, std::span<const Minibatch> minibatches, double rate) {
  observations_.clear();
  targets_.clear();
  for (const Transition& transition : experience.transitions) {
    observations_.insert(observations_.end(), transition.observation.begin(), transition.observation.end());
    targets_.push_back({transition.value, transition.advantage});
  }
  std::vector<std::size_t> steps;
  std::vector<double> gradient(optimiser_.weights().size());
  for (const Minibatch minibatch : minibatches) {
    steps.clear();
    for (const Transition* first : minibatch) {
      const auto start = static_cast<std::size_t>(first - experience.transitions.data());
      for (std::size_t step = 0; step < length_; ++step) steps.push_back(start + step);
    }
    parallel_for(shards_.size(), [&](std::size_t s) {
      std::size_t begin = 0;
      for (std::size_t before = 0; before < s; ++before) begin += shards_[before].batch();
      differentiate(shards_[s], std::span(steps).subspan(begin, shards_[s].batch()),
                    1 / static_cast<double>(steps.size()));
    });
    std::ranges::fill(gradient, 0);
    for (const Tape<float>& shard : shards_) {
      with_widest_vectors([part = shard.weight_gradients(), total = gradient.data()] {
        std::transform(part.begin(), part.end(), total, total, std::plus());
      });
    }
    optimiser_.step(gradient, rate, settings_.gradient_clip);
  }
}

void CriticTrainer::differentiate(Tape<float>& tape, std::span<const std::size_t> steps, double weight) const {
  std::ranges::copy(optimiser_.weights(), tape.weights().begin());
  const std::span<float> inputs = tape.values(Graph::kInputNode);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (std::size_t input = 0; input < inputs_; ++input)
      inputs[input * steps.size() + i] = observations_[steps[i] * inputs_ + input];
  }
  tape.forward();
  tape.clear_gradients();
  const std::span<const float> values = tape.values(value_node_);
  const std::span<float> gradients = tape.gradients(value_node_);
  const double clip = settings_.value_clip;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto [value, advantage] = targets_[steps[i]];
    const double error = values[i] - (value + advantage);
    const double moved = error + advantage;
    const double error_if_held = std::clamp(moved, -clip, clip) - advantage;
    const bool clipped = clip > 0 && std::abs(moved) > clip && std::abs(error_if_held) > std::abs(error);
    gradients[i] = clipped ? 0 : static_cast<float>(error * weight);
  }
  tape.backward();
}

}  // namespace lpcheck
