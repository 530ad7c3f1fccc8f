#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/logic/program.hpp"
#include "lib/trace/bits.hpp"

namespace lpcheck {

/// By variable, the values that single-variable atoms compare it with.
using Thresholds = std::map<std::string, std::set<Rational>>;
Thresholds thresholds_of(const Neuron& neuron);

/// How alike the regions of two programs are, estimated on seeded states of `domain` around their thresholds.
/// Equal regions always score 1; a score of 1 proves nothing.
class Likeness {
 public:
  Likeness(const Program& first, const Program& second, const std::vector<std::string>& variables,
           const Formula& domain);

  /// The Jaccard index: the states in both rules, as a share of those in either.
  [[nodiscard]] double of_rules(RuleRef first, RuleRef second) const;
  /// The mean, over the states of each rule of either neuron, of its likeness to the closest rule of the other.
  [[nodiscard]] double of_neurons(std::size_t first, std::size_t second) const;

 private:
  /// By neuron, then rule.
  std::vector<std::vector<Bits>> first_;
  std::vector<std::vector<Bits>> second_;
};

}  // namespace lpcheck
