#pragma once

#include <optional>
#include <vector>

#include "lib/bounds/bounder.hpp"
#include "lib/bounds/state_box.hpp"
#include "lib/difference/network_pair.hpp"
#include "lib/support/deadline.hpp"

namespace lpcheck {

/// A state at which two policies act differently.
struct GapWitness {
  Point state;
  /// The action that differs most there, and its values.
  std::size_t action = 0;
  double old_value = 0;
  double new_value = 0;
  /// The gap there is proved to be at least this.
  double gap = 0;
};

/// Keeps the state with the largest gap of those that it is shown. The plain evaluator picks it, and outward-rounded
/// bounds at that one state must agree. The pair and the box must outlive it.
class WitnessSearch {
 public:
  WitnessSearch(const NetworkPair& pair, const StateBox& box);

  /// States outside the box are passed over.
  void consider(StateRows states);
  /// Tries random steps of all sizes from the best state. It needs no gradient, which rounding would hide.
  void climb(const Deadline& deadline);

  [[nodiscard]] const std::optional<GapWitness>& best() const { return best_; }
  [[nodiscard]] double gap() const { return best_ ? best_->gap : 0; }

 private:
  [[nodiscard]] std::optional<GapWitness> confirmed(const std::vector<double>& state, int digits);

  const NetworkPair& pair_;
  const StateBox& box_;
  std::vector<ValueId> actions_;
  GapEvaluator evaluator_;
  Bounder bounder_;
  std::optional<GapWitness> best_;
};

/// Seeded, so always the same.
StateRows uniform_states(const IntervalBox& box, std::size_t count);

}  // namespace lpcheck
