#pragma once

#include "lib/bounds/state_box.hpp"
#include "lib/network/network.hpp"

namespace lpcheck {

/// What a proof about a network ranges over: the states of a box that satisfy some assumptions.
struct NetworkProblem {
  /// Its names are the states, the responses and the actions.
  Network network;
  StateBox box;
  /// Without what the box settles.
  Formula assumed;
};

}  // namespace lpcheck
