#pragma once

#include <string>
#include <vector>
#include "lib/model/bound_inputs.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

struct EffectRequest {
  /// Comma-separated sets of neurons to silence together. With none, each neuron is silenced in turn.
  std::vector<std::string> sets;
  /// Holds a neuron at its mean response over the trace, not at zero.
  bool at_mean = false;
};

/// How far silencing neurons moves a policy's actions on recorded states.
struct ActionEffects {
  struct Ablation {
    std::vector<std::size_t> neurons;
    std::vector<double> held_at;
    /// By action: the mean and the greatest distance from the intact policy's. Another choice is at a distance of 1.
    std::vector<double> mean_shift;
    std::vector<double> max_shift;
    /// The mean of `mean_shift`.
    double effect = 0;
  };

  Binding binding;
  std::string trace_name;
  std::uint64_t steps = 0;
  std::uint64_t dropped_rows = 0;
  bool at_mean = false;
  bool is_choice = false;
  /// The standard deviation of each of the intact policy's actions.
  std::vector<double> deviations;
  /// The greatest effect first.
  std::vector<Ablation> ablations;
};

void require_neurons_to_silence(const PolicyFile& file);

/// A recurrent policy's neurons are silent throughout each episode, so its memory carries the loss on. With `at_mean`,
/// the trace is read twice.
ActionEffects action_effects(const BoundInputs& inputs, const Trace& trace, const EffectRequest& request);

/// The positions among `names` of each comma-separated list of neurons. With no list, each neuron is a set.
std::vector<std::vector<std::size_t>> neuron_sets(const std::vector<std::string>& lists,
                                                  const std::vector<std::string>& names);

}  // namespace lpcheck
