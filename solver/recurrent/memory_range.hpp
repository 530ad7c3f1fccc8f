#pragma once

#include <optional>

#include "lib/support/deadline.hpp"
#include "solver/network/problem.hpp"

namespace lpcheck::recurrent {

/// What is proved of the memory that a network reads, whatever the history.
struct MemoryRange {
  /// The whole line where no bound was found.
  IntervalBox sides;
  /// The problem that it was proved for. If a side is unbounded, this is one that forgets it.
  NetworkProblem problem;

  /// With any value for what the problem does not read.
  [[nodiscard]] IntervalBox bounded_sides() const;
};

/// Looks for a box around zero that one step maps into itself, or a few steps do. With `most_steps`, it need only hold
/// for histories of that length.
MemoryRange prove_memory_range(const NetworkProblem& problem, std::optional<std::size_t> most_steps,
                               const Deadline& deadline);

}  // namespace lpcheck::recurrent
