#pragma once

#include <span>
#include <vector>

#include "lib/network/tape.hpp"

namespace lpcheck {

/// Two policies side by side in one graph, whose inputs are the states.
struct NetworkPair {
  Graph graph;
  /// Of equal width.
  NodeId old_action = 0;
  NodeId new_action = 0;
  /// Each action is then one number, the index of a choice.
  bool discrete = false;

  [[nodiscard]] std::size_t actions() const { return graph.width(old_action); }
  /// The old actions, then the new.
  [[nodiscard]] std::vector<ValueId> action_values() const;
  /// The distance between two actions; for choices, 1 if they differ. It is infinite if just one is no number.
  [[nodiscard]] double gap(double old_value, double new_value) const;
};

/// States, one after another.
using StateRows = std::vector<std::vector<double>>;

/// Runs a pair without memory on the plain evaluator. The pair must outlive it.
class GapEvaluator {
 public:
  explicit GapEvaluator(const NetworkPair& pair);

  /// For each state, the gap of each action.
  [[nodiscard]] std::vector<std::vector<double>> gaps(const StateRows& states);
  /// For each state, the largest of those.
  [[nodiscard]] std::vector<double> largest_gaps(const StateRows& states);

 private:
  const NetworkPair& pair_;
  Tape<double> tape_;
};

}  // namespace lpcheck
