#pragma once

#include <map>
#include <vector>

#include "frontends/inputs/state_mapping.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// Runs a policy on columns of states with the plain evaluator, which shares no code with the provers.
/// Any number of threads may use it at once.
class StateEvaluator {
 public:
  using Columns = std::vector<std::vector<double>>;
  struct Outputs {
    Columns responses;
    /// As `record` writes them: clipped or chosen if the policy's task is known, and otherwise the raw outputs.
    Columns actions;
  };

  /// The policy must outlive it.
  StateEvaluator(const Policy& policy, ObservationMap map) : policy_(&policy), map_(std::move(map)) {}

  [[nodiscard]] std::size_t action_width() const;
  /// The first columns are the map's states, in its order. What is undefined comes out as NaN.
  [[nodiscard]] Outputs evaluate(const Columns& states, std::size_t rows) const;

  [[nodiscard]] bool is_recurrent() const { return policy_->graph.is_recurrent(); }
  /// The same for a recurrent policy, whose batches must come in order. `memories` is by episode, and starts empty.
  [[nodiscard]] Outputs follow(const Batch& batch, std::map<std::size_t, std::vector<double>>& memories) const;

 private:
  void add_outputs(Actor& actor, std::size_t sequence, Outputs& outputs) const;

  const Policy* policy_;
  ObservationMap map_;
};

}  // namespace lpcheck
