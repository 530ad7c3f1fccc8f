#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/api/analysis.hpp"
#include "frontends/api/state_mapping.hpp"
#include "lib/bounds/circuit.hpp"
#include "lib/bounds/state_box.hpp"

namespace lpcheck {

/// Halving boxes need never end, so proofs about a network have a timeout even if the user gives none.
double seconds_for_network(std::optional<double> timeout);

struct NetworkRequest {
  PolicyFile policy;
  StateMapping mapping;
  /// As BoxOption reads it.
  std::optional<std::string> box;
};

/// What the proofs of a result are about, for its reader.
struct Scope {
  std::string policy_name;
  std::string layer;
  /// The network's inputs in terms of the states.
  std::string inputs;
  std::vector<std::string> states;
  Box box;
  /// The steps of a trace whose responses the network reproduced.
  std::optional<std::uint64_t> reproduced_steps;
  std::vector<std::string> notes;
};

/// A feed-forward policy tied to a program's states and neurons, over a box.
struct Subject {
  /// Its names are the states, the program's neurons and, on request, the layer's other neurons and the actions.
  Network network;
  StateBox box;
  /// The program's assumptions, without what the box settles.
  Formula assumed;
  Scope scope;
};

struct SubjectOptions {
  bool with_actions = false;
  /// Given the network's names, tells the ranges that a question itself is confined to.
  std::function<Box(std::span<const std::string> names)> stated_ranges;
};

/// A state's range is the first there is of: that of `--box` within the program's own, the program's own, the one that
/// the question states, the trace's extent, and that of the policy's task.
/// It is an InputError if the policy is recurrent, or if it does not reproduce the trace's responses.
Subject make_subject(const ProgramFile& file, const NetworkRequest& request, const Trace* trace,
                     const SubjectOptions& options = {});

}  // namespace lpcheck
