#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// Signs that a program covers only part of its layer, as when its file was cut between two neurons. Fewer neurons
/// have fewer conflicts, so such a program would pass gates that the whole one misses.
struct UnusedResponses {
  /// Columns that are numbered like the program's neurons, as `z2` is beside `z0`, and that it does not read.
  std::vector<std::string> columns;
  /// The number of neurons that the program says it has, where that is more than it does.
  std::optional<Rational> stated_neurons;
  /// The program says that its neurons are all that were meant.
  bool intended = false;

  static UnusedResponses of(const Program& program, std::span<const std::string> trace_columns);
  [[nodiscard]] bool any() const { return !columns.empty() || stated_neurons; }
  /// As `the program does not use the trace's response columns z2, z3`.
  [[nodiscard]] std::string text() const;
};

/// Has a newly extracted program say how many neurons it has, where the columns' names would not tell.
void state_neuron_count(Program& program, std::span<const std::string> trace_columns);

}  // namespace lpcheck
