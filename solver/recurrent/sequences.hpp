#pragma once

#include <functional>
#include <span>

#include "lib/network/tape.hpp"
#include "lib/search/margin.hpp"
#include "lib/support/random.hpp"
#include "solver/recurrent/windows.hpp"

/// Batches of histories in floating point. They suggest witnesses and prove nothing.
namespace lpcheck::recurrent {

/// Sequences of one length, side by side. The problem must outlive it.
class Sequences {
 public:
  /// The last state of each lies in `last`, which is a part of the problem's box. So do all states of every second one.
  Sequences(const NetworkProblem& problem, StateBox last, std::size_t lanes, std::size_t steps);

  [[nodiscard]] std::size_t lanes() const { return tape_.batch(); }
  [[nodiscard]] std::size_t steps() const { return steps_; }
  [[nodiscard]] bool is_confined(std::size_t lane, std::size_t step) const {
    return lane % 2 == 0 || step + 1 == steps_;
  }

  /// States that are held for a while or for good, many of them at corners, since those drive a memory furthest.
  void draw(Random& random);
  void run();
  /// After run().
  [[nodiscard]] double value(Slot slot, std::size_t lane, std::size_t step) {
    return tape_.values(slot.node, step)[slot.index * lanes() + lane];
  }
  /// How many of a lane's first states satisfy the assumptions.
  [[nodiscard]] std::size_t valid_steps(std::size_t lane) const;

  /// The comparison that each lane is to push, at a step.
  struct Aim {
    std::size_t step = 0;
    Margin::Value value;
  };
  /// Moves each state by a share of its range along the sign of the gradient, as far as the assumptions allow.
  void climb(std::span<const Aim> aims, const std::function<double(std::size_t lane)>& rate);

  /// A lane's states up to a step, as shares of their ranges.
  struct Draft {
    std::vector<std::vector<double>> shares;
    std::vector<bool> is_confined;
  };
  [[nodiscard]] Draft draft(std::size_t lane, std::size_t last_step) const;
  /// With as few digits as a replay confirms the formula for. Nothing if it confirms none.
  [[nodiscard]] std::optional<History> confirmed(const Draft& draft, const Formula& formula) const;
  [[nodiscard]] History rounded(const Draft& draft, int digits) const;

 private:
  [[nodiscard]] std::vector<double>& shares_at(std::size_t lane, std::size_t step) {
    return shares_[lane * steps_ + step];
  }
  [[nodiscard]] double state(std::size_t lane, std::size_t step, std::size_t position) const;
  [[nodiscard]] bool is_allowed(std::size_t lane, std::size_t step) const;

  const NetworkProblem& problem_;
  StateBox last_;
  std::size_t steps_;
  Margin assumed_;
  Tape<double> tape_;
  std::vector<std::vector<double>> shares_;
};

}  // namespace lpcheck::recurrent
