#pragma once

#include <optional>

#include "lib/search/branch_and_bound.hpp"
#include "solver/network/problem.hpp"

namespace lpcheck {

/// An event's share of the part of a problem's box that satisfies its assumptions. The event must lie within them.
/// Its arguments must outlive it.
class ConflictVolume {
 public:
  ConflictVolume(const NetworkProblem& problem, const Event& event, const Deadline& deadline);

  /// Nothing if the assumptions leave no volume.
  [[nodiscard]] std::optional<Enclosure> share() const;
  [[nodiscard]] bool nowhere() const { return event_cells_.nowhere(); }
  [[nodiscard]] std::uint64_t boxes() const { return event_cells_.boxes(); }
  /// Refines until the bracket is good enough, or can get no better, or the deadline passes.
  void tighten(const std::function<bool(Enclosure share)>& good_enough, const Deadline& deadline);

 private:
  BranchAndBound event_cells_;
  FormulaEvent assumed_;
  /// The domain's share of the box is exact if it can be, and otherwise bracketed in the same way.
  std::optional<Rational> exact_domain_;
  BranchAndBound domain_cells_;
};

}  // namespace lpcheck
