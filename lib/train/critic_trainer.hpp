#pragma once

#include <span>
#include <vector>

#include "lib/train/experience.hpp"

namespace lpcheck {

/// The first step of each sequence in one minibatch.
using Minibatch = std::span<const Transition* const>;

/// Fits PPO's critic to the returns of one batch after another. Its arguments must outlive it.
class CriticTrainer {
 public:
  /// A minibatch is cut into shards with so many sequences, each of `length` steps.
  CriticTrainer(const Graph& critic, Adam& optimiser, const TrainingSettings& settings,
                std::span<const std::size_t> shard_sequences, std::size_t length);

  /// One step of the optimiser for each minibatch, in order.
  void learn(const Experience& experience, std::span<const Minibatch> minibatches, double rate);

 private:
  struct Target {
    double value;
    double advantage;
  };

  /// `steps` are positions in the experience.
  void differentiate(Tape<float>& tape, std::span<const std::size_t> steps, double weight) const;

  Adam& optimiser_;
  const TrainingSettings& settings_;
  std::size_t inputs_;
  std::size_t length_;
  NodeId value_node_;
  std::vector<Tape<float>> shards_;
  /// What the critic needs of each step, packed so that drawing steps at random stays within the cache.
  std::vector<float> observations_;
  std::vector<Target> targets_;
};

}  // namespace lpcheck
