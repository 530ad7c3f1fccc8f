#pragma once

#include <optional>
#include <vector>

#include "frontends/inputs/network_problem.hpp"
#include "lib/search/samples.hpp"

namespace lpcheck {

/// What is proved of one neuron within the box and the domain.
struct NeuronBounds {
  /// By rule: holds the response at every state that satisfies it. Nothing if it is proved that none does.
  std::vector<std::optional<Interval>> responses;
  /// By `when` line: holds every state whose response is in its interval. Nothing if it is proved that there is none.
  std::vector<std::optional<Box>> preimages;
};

/// Bounds that the deadline cuts short are wider, and still proved.
std::vector<NeuronBounds> prove_bounds(const Program& program, const NetworkProblem& problem, const Samples& samples,
                                       const Deadline& deadline);

/// A program over the box with a rule for each `when` line, which holds whenever that line infers it. The rules of a
/// neuron may overlap, and inferred ones never conflict.
Program proved_program(const Program& original, const Scope& scope, const std::vector<NeuronBounds>& bounds);

}  // namespace lpcheck
