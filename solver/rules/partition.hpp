#pragma once

#include <optional>
#include <vector>

#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

/// Whether one neuron's rules cut the domain into non-empty regions, each state in exactly one.
/// Rules are given by their index in the neuron.
struct Partition {
  struct Empty {
    std::size_t rule;
    std::optional<Core> core;
  };
  struct Overlap {
    std::size_t first;
    std::size_t second;
    std::optional<Point> witness;
  };

  std::vector<Empty> unsatisfiable;
  std::vector<Overlap> overlaps;
  /// Satisfiable, with a witness, if some state has no rule.
  Answer gap;
  /// The number of questions that the solver left open.
  std::size_t undecided = 0;
};

/// One for each neuron. Calibrated rules overlap and leave gaps by design, so neither is looked for among them.
std::vector<Partition> check_partitions(RuleJudge& judge);

/// The states at which none of the neuron's rules holds.
Formula no_rule_of(const Neuron& neuron);

/// Whether it is proved that no rules that can be inferred conflict. A neuron without `when` lines may infer any rule.
bool can_never_conflict(RuleJudge& judge);

}  // namespace lpcheck
