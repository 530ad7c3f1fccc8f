#pragma once

#include "lib/support/deadline.hpp"
#include "solver/recurrent/sequences.hpp"

namespace lpcheck::recurrent {

/// Looks for a history at whose end a formula holds, by gradients through time from seeded random ones. Short histories
/// are tried first. The problem must outlive it.
class HistoryAttack {
 public:
  /// `last` is the part of the box in which the formula can hold.
  HistoryAttack(const NetworkProblem& problem, StateBox last, const Formula& formula,
                std::optional<std::size_t> most_steps);

  /// Each round goes on to longer histories. What it gives has been replayed.
  std::optional<History> next_round(const Deadline& deadline);
  [[nodiscard]] bool is_exhausted() const;

 private:
  std::optional<History> attack(std::size_t steps, const Deadline& deadline);

  const NetworkProblem& problem_;
  StateBox last_;
  Formula formula_;
  /// Within `last_`.
  Margin margin_;
  std::size_t longest_;
  std::size_t rounds_ = 0;
  Random random_{1};
};

}  // namespace lpcheck::recurrent
