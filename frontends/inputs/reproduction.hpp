#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/inputs/state_evaluator.hpp"
#include "lib/logic/box.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// A trace's actions beside the network's.
struct ActionComparison {
  /// A recorded column that is not the network's action, clipped or not.
  struct Mismatch {
    std::string action;
    std::uint64_t steps = 0;
    /// At the step where they differ most.
    std::string place;
    double recorded = 0;
    double computed = 0;
  };
  std::vector<std::string> compared;
  /// Those that match once the network's output is clipped to the range that the trace has.
  std::vector<std::string> clipped;
  /// The trace has the position of the network's highest score, not the scores.
  bool as_choice = false;
  std::vector<Mismatch> mismatches;
};

/// How well a network reproduces a trace.
struct Reproduction {
  std::uint64_t steps = 0;
  /// The program's neurons that the trace has, all of which match, and those that it lacks.
  std::vector<std::string> compared;
  std::vector<std::string> absent;
  ActionComparison actions;
  /// Of the states.
  Box extent;
};

/// A response or an action: its name in formulas and traces, and its position in the layer or the output.
struct NamedOutput {
  std::string name;
  std::size_t position = 0;
};

/// Feeds a trace's states through the network, and throws an InputError if a recorded response differs from the
/// network's by more than a thousandth of that neuron's largest. `states` starts with the evaluator's.
Reproduction compare_with_trace(const StateEvaluator& evaluator, const Binding& binding,
                                const std::vector<std::string>& states, const std::vector<NamedOutput>& neurons,
                                const Trace& trace);

/// One sentence, with the likely causes and their flags.
std::string describe(const ActionComparison::Mismatch& mismatch, const Binding& binding);

}  // namespace lpcheck
