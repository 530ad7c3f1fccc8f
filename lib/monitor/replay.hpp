#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace lpcheck {

/// Recorded steps, and the network that should have given their responses.
struct Replay {
  /// A vector of all the steps for each state or neuron.
  using Columns = std::vector<std::vector<double>>;

  Columns states;
  Columns responses;
  /// For each state, the size of a typical change in it.
  std::vector<double> spreads;
  /// From states to responses. Several threads call it at once.
  std::function<Columns(const Columns& states)> network;
};

/// A state that the network seems to have read otherwise than the trace records it.
struct SensorFault {
  std::size_t state = 0;
  /// What the network read, less what is recorded. Nothing if that varies from step to step.
  std::optional<double> offset;
  /// The share of the squared difference between recorded and replayed responses that it removes.
  double explained = 0;
};

struct ReplayFindings {
  /// The steps at which the recorded responses are not the network's.
  std::size_t differing_steps = 0;
  /// Likeliest first.
  std::vector<SensorFault> sensors;
  /// Those that stay still at these steps while the network's move.
  std::vector<std::size_t> dead_neurons;
};

/// Looks for the one fault that explains why recorded responses differ from the network's.
ReplayFindings explain_by_replay(Replay replay);

}  // namespace lpcheck
