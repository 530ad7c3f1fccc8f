#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/bounds/bounder.hpp"

namespace lpcheck {

/// Upper bounds that keep the quadratic terms. With dozens of inputs and hundreds of neurons they are several times
/// tighter than planes, and take ten times as long. Like planes, they hold for every rounding that the graph allows.
/// One thread at a time may use it. The bounder must outlive it.
class QuadraticBounder {
 public:
  /// Sums may name only the wanted values.
  QuadraticBounder(const Bounder& bounder, std::vector<ValueId> wanted);
  QuadraticBounder(QuadraticBounder&&) = delete;
  ~QuadraticBounder();

  /// Takes the box that the bounder has just bounded. False if these bounds cannot be afforded there, or if the box has
  /// so few sides that halving them is the quicker way.
  bool take_box();
  /// At least the sum's greatest value in the box; it may be infinite. Given a goal, it stops as soon as the bound is
  /// below that, or seems unlikely to get there.
  [[nodiscard]] double upper_bound(std::span<const Weighted> sum, std::optional<double> goal = std::nullopt);
  /// About how many multiplications it has spent on this box.
  [[nodiscard]] double work() const { return work_; }

 private:
  struct State;

  [[nodiscard]] double tuned_bound(std::span<const Weighted> sum, std::optional<double> goal, bool& is_hopeless);
  [[nodiscard]] std::optional<double> bound_through_neuron(std::span<const Weighted> sum, std::optional<double> goal);

  const Bounder& bounder_;
  std::vector<ValueId> wanted_;
  std::unique_ptr<State> state_;
  double work_ = 0;
};

}  // namespace lpcheck
