#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/model/bound_inputs.hpp"
#include "solver/network/problem.hpp"

namespace lpcheck {

/// Halving boxes need never end, so proofs about a network have a timeout even if the user gives none.
inline constexpr double kSecondsForNetwork = 60;

/// The histories that proofs about a recurrent policy are for.
struct MemoryScope {
  /// The most steps after a reset. Nothing means any number.
  std::optional<std::size_t> history;
  /// Holds the memory after each of them. A side is the whole line if no bound was proved.
  IntervalBox range;
};

/// What the proofs of a result are about, for its reader.
struct Scope {
  Binding binding;
  /// The network's inputs in terms of the states.
  std::string inputs;
  std::vector<std::string> states;
  Box box;
  /// The states whose range is only as far as the trace went.
  std::vector<std::string> ranges_from_trace;
  std::optional<Reproduction> reproduction;
  std::vector<std::string> notes;
  std::optional<MemoryScope> memory;
};

/// A policy tied to a program's states and neurons over a box, and how it was tied.
struct ScopedProblem {
  NetworkProblem problem;
  Scope scope;
};

}  // namespace lpcheck
