#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/logic/program_file.hpp"
#include "lib/model/reproduction.hpp"
#include "lib/policy/policy_file.hpp"

namespace lpcheck {

/// A bound policy, with how it was bound. Its file must outlive it.
struct BoundInputs : BoundPolicy {
  /// The observation, as an `observe` line would have it.
  std::string text;
  /// The file's, with what feeds each input.
  Binding binding;
  /// Whether the program's `observe` line gave the observation.
  bool follows_observe_line = false;
  /// For each of the program's neurons, its position in the layer. An action such as a0 has none.
  std::vector<std::optional<std::size_t>> neuron_positions;
  /// Nothing if there is no log, or if it has nothing to compare.
  std::optional<Reproduction> reproduction;
  std::vector<std::string> notes;
};

/// Without states: only what its outputs stand for.
BoundPolicy acting_policy(const PolicyFile& file);

/// The task that a policy was trained in; null if that is not one of ours.
const Task* known_task(const Policy& policy);

/// Whether its input is an image, which the state alone does not give.
bool sees_images(const Policy& policy);

/// z0, z1, ...
std::vector<std::string> numbered_names(std::string_view prefix, std::size_t count);

/// z3 is the layer's neuron 3, and an action such as a0 has no position. Other names are taken in order, if there are
/// as many as the layer has.
std::vector<std::optional<std::size_t>> layer_positions(const ProgramFile& file, const Binding& binding);

}  // namespace lpcheck
