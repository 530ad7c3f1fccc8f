#include "solver/recurrent/history_attack.hpp"

namespace lpcheck::recurrent {
namespace {

/// A tape keeps each value of each lane and step, and its gradient.
constexpr std::size_t kMostTapedValues = 6'000'000;
constexpr std::size_t kFewestLanes = 4;
constexpr std::size_t kMostLanes = 32;
constexpr std::size_t kLongestHistory = 20'000;
/// Each later round reaches four times as far.
constexpr std::size_t kLongestInFirstRound = 16;
/// As shares of each side. Half of the lanes start with the short step, and half with the whole side.
constexpr double kShortFirstStep = 0.2;
constexpr double kStepDecay = 0.75;

std::size_t taped_values(const Graph& graph) {
  std::size_t count = 16;
  for (const GraphNode& node : graph.nodes()) count += node.width;
  return count;
}

}  // namespace

HistoryAttack::HistoryAttack(const NetworkProblem& problem, StateBox last, const Formula& formula,
                             std::optional<std::size_t> most_steps)
    : problem_(problem),
      last_(std::move(last)),
      formula_(formula),
      margin_(last_.simplified(formula), problem.network),
      longest_(std::clamp<std::size_t>(kMostTapedValues / kFewestLanes / taped_values(problem.network.graph), 1,
                                       std::min(most_steps.value_or(kLongestHistory), kLongestHistory))) {}

bool HistoryAttack::is_exhausted() const {
  constexpr std::size_t kMostRounds = 12;
  return rounds_ >= kMostRounds;
}

std::optional<History> HistoryAttack::next_round(const Deadline& deadline) {
  const std::size_t reach = std::min(longest_, kLongestInFirstRound << (2 * rounds_++));
  for (std::size_t steps = 1; !deadline.passed(); steps = std::min(reach, steps < 4 ? steps + 1 : 2 * steps)) {
    if (std::optional<History> found = attack(steps, deadline)) return found;
    if (steps == reach) break;
  }
  return std::nullopt;
}

std::optional<History> HistoryAttack::attack(std::size_t steps, const Deadline& deadline) {
  constexpr int kClimbs = 16;
  // Long histories get fewer lanes, so that no length takes much longer than the others.
  const std::size_t lanes =
      std::clamp(std::min(kMostTapedValues / taped_values(problem_.network.graph), 16 * kMostLanes) / steps,
                 kFewestLanes, kMostLanes);
  Sequences sequences(problem_, last_, lanes, steps);
  sequences.draw(random_);
  double best_margin = 0;
  std::optional<Sequences::Draft> best;
  for (int climb = 0; climb <= kClimbs && !deadline.passed(); ++climb) {
    sequences.run();
    std::vector<Sequences::Aim> aims(lanes, {0, {-kInfinity}});
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      for (std::size_t step = sequences.valid_steps(lane); step-- > 0 && sequences.is_confined(lane, step);) {
        const Margin::Value value = margin_.at([&](Slot slot) { return sequences.value(slot, lane, step); });
        // Half of the lanes that may end anywhere keep to their full length, which a poor start would hide.
        const bool may_end_here = step + 1 == steps || lane % 4 == 0 || value.margin > 0;
        if (may_end_here && value.margin > aims[lane].value.margin) aims[lane] = {step, value};
      }
      if (aims[lane].value.margin <= best_margin) continue;
      best_margin = aims[lane].value.margin;
      best = sequences.draft(lane, aims[lane].step);
    }
    if (climb == kClimbs) break;
    sequences.climb(aims, [&](std::size_t lane) {
      return (lane / 2 % 2 == 0 ? kShortFirstStep : 1) * std::pow(kStepDecay, climb);
    });
  }
  return best ? sequences.confirmed(*best, formula_) : std::nullopt;
}

}  // namespace lpcheck::recurrent
