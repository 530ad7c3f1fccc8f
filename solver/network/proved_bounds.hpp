#pragma once

#include <optional>
#include <vector>

#include "lib/logic/program.hpp"
#include "lib/search/samples.hpp"
#include "solver/network/problem.hpp"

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

}  // namespace lpcheck
