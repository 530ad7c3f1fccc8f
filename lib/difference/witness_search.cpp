#include "lib/difference/witness_search.hpp"

#include <algorithm>

#include "lib/search/replay.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

WitnessSearch::WitnessSearch(const NetworkPair& pair, const StateBox& box)
    : pair_(pair), box_(box), actions_(pair.action_values()), evaluator_(pair), bounder_(pair.graph, actions_) {}

void WitnessSearch::consider(StateRows states) {
  // A short witness is worth this much of its gap.
  constexpr double kNearlyAll = 0.9999;
  if (pair_.discrete && best_) return;
  std::erase_if(states, [&](const std::vector<double>& state) { return !is_inside(state, box_.enclosure()); });
  std::vector<double> gaps = evaluator_.largest_gaps(states);
  std::ranges::replace(gaps, kInfinity, 0.0);
  const auto largest = std::ranges::max_element(gaps);
  if (largest == gaps.end() || *largest * kNearlyAll <= gap()) return;
  for (const int digits : {4, 6, 9, 12, 15}) {
    std::optional<GapWitness> found = confirmed(states[static_cast<std::size_t>(largest - gaps.begin())], digits);
    if (found && found->gap > gap()) best_ = std::move(found);
    if (gap() >= *largest * kNearlyAll) return;
  }
}

std::optional<GapWitness> WitnessSearch::confirmed(const std::vector<double>& state, int digits) {
  IntervalBox sides;
  for (std::size_t s = 0; s < state.size(); ++s) {
    // Rounding must not take a state that lies on a face out of the box.
    const Enclosure whole = box_.enclosure()[s];
    const Interval exact = box_.exact().side(box_.names()[s]);
    const double margin = whole.width() * std::pow(10.0, 1 - digits);
    const auto is_kept = [&](double x) {
      return exact.contains(Rational::of_binary(x).rounded(digits - 1 - exact.length().value_or(1).decimal_exponent()));
    };
    sides.push_back(
        Enclosure::at(is_kept(state[s]) ? state[s] : state[s] + (state[s] < whole.middle() ? margin : -margin)));
  }
  const std::optional<Point> point = box_.rounded(sides, digits);
  if (!point) return std::nullopt;
  bounder_.bound_state(box_.enclosure_of(*point));
  GapWitness witness{*point};
  for (std::size_t a = 0; a < pair_.actions(); ++a) {
    const Enclosure before = bounder_.range(actions_[a]);
    const Enclosure after = bounder_.range(actions_[pair_.actions() + a]);
    if (!before.is_bounded() || !after.is_bounded()) continue;
    const Enclosure change = after - before;
    const double least = std::max(change.low, -change.high);
    if (least > witness.gap) witness = {*point, a, before.middle(), after.middle(), pair_.discrete ? 1 : least};
  }
  if (witness.gap == 0) return std::nullopt;
  check_against_evaluator(pair_.graph, bounder_, actions_);
  return witness;
}

void WitnessSearch::climb(const Deadline& deadline) {
  constexpr int kRounds = 80;
  constexpr std::size_t kStepsTried = 64;
  const IntervalBox& whole = box_.enclosure();
  Random random(0);
  for (int round = 0; round < kRounds && best_ && !deadline.passed(); ++round) {
    StateRows states(kStepsTried);
    for (std::vector<double>& state : states) {
      const double size = std::pow(10.0, random.uniform(-3, -0.5));
      for (std::size_t s = 0; s < whole.size(); ++s) {
        const double moved = best_->state.at(box_.names()[s]).to_double() + size * whole[s].width() * random.normal();
        state.push_back(std::clamp(moved, whole[s].low, whole[s].high));
      }
    }
    consider(std::move(states));
  }
}

StateRows uniform_states(const IntervalBox& box, std::size_t count) {
  Random random(0);
  StateRows states(count);
  std::ranges::generate(states, [&] { return random_state(box, random); });
  return states;
}

}  // namespace lpcheck
