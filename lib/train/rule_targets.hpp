#pragma once

#include <vector>

#include "lib/train/simulator.hpp"
#include "lib/tree/tree.hpp"

namespace lpcheck {

/// The penalty that trains neurons to agree with their rules. Each neuron's tree is fitted to the given steps, and its
/// rules are ordered by their mean response. A response should then lie within a quarter of the way from its own rule's
/// mean to each neighbour's, which leaves gaps in which the `when` lines can cut without error.
class RuleTargets {
 public:
  RuleTargets(const Rows& states, const Rows& responses, TreeOptions options);

  /// The derivative of one step's penalty by one response. The penalty is the mean over neurons of the distance outside
  /// the interval, in standard deviations of the response.
  [[nodiscard]] double slope(std::size_t step, std::size_t neuron, double response) const {
    const Target& target = neurons_[neuron];
    const Enclosure interval = target.intervals[target.rule_at_step[step]];
    return response > interval.high ? target.weight : response < interval.low ? -target.weight : 0;
  }

 private:
  struct Target {
    std::vector<std::uint32_t> rule_at_step;
    std::vector<Enclosure> intervals;
    double weight = 0;
  };

  std::vector<Target> neurons_;
};

}  // namespace lpcheck
