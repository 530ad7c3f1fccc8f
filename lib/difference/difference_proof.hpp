#pragma once

#include <span>
#include <vector>

#include "lib/difference/pair_bounder.hpp"
#include "lib/search/case_bounder.hpp"
#include "lib/support/deadline.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck {

/// Rules out cases that compare copies of one network, such as a policy and its twin. Planes lose each copy's
/// relaxation error, however close the copies are. Here what is lost shrinks with the distance between them.
class DifferenceProof {
 public:
  /// The other copies are bounded by way of the one that computes the `original` values. `whole` holds every box.
  DifferenceProof(const Graph& graph, std::span<const ValueId> original, Cases cases, IntervalBox whole);

  /// Whether no case holds in the box. It gives up after so many halves, or at a part in which a case holds
  /// throughout. Any number of threads may call it at once.
  [[nodiscard]] bool rules_out(const IntervalBox& box, std::size_t most_halves, const Deadline& deadline) const;

 private:
  [[nodiscard]] AffineForm form_of(const Constraint& constraint, const PairBounder& bounder) const;
  /// Drops the cases that hold nowhere in the box, and chooses a side if halving may rule out the others.
  void narrow(OpenBox& box) const;

  Cases cases_;
  IntervalBox whole_;
  /// In ascending order. They are the new actions of the merged networks.
  std::vector<ValueId> watched_;
  MergedNetworks networks_;
  mutable Pool<PairBounder> bounders_;
};

}  // namespace lpcheck
