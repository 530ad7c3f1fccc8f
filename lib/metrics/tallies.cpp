#include <algorithm>

#include "lib/metrics/score.hpp"

namespace lpcheck {

void Occurrences::merge(const Occurrences& later) {
  if (steps == 0) first_place = later.first_place;
  steps += later.steps;
}

void RuleTally::merge(const RuleTally& other) {
  inferred += other.inferred;
  holds += other.holds;
  correct += other.correct;
  conjuncts_held += other.conjuncts_held;
  conflicts_inside += other.conflicts_inside;
}

void NeuronTally::merge(const NeuronTally& later) {
  uncovered.merge(later.uncovered);
  lowest = std::min(lowest, later.lowest);
  highest = std::max(highest, later.highest);
  conflicting_steps += later.conflicting_steps;
  conflicting_pairs += later.conflicting_pairs;
}

void ConflictTally::merge(const ConflictTally& other) {
  steps += other.steps;
  broken.resize(std::max(broken.size(), other.broken.size()));
  for (std::size_t i = 0; i < other.broken.size(); ++i) broken[i] += other.broken[i];
}

void StepTally::merge(const StepTally& other) {
  steps += other.steps;
  conflicting += other.conflicting;
  unknown += other.unknown;
  uncovered += other.uncovered;
  conflicting_pairs += other.conflicting_pairs;
  unknown_pairs += other.unknown_pairs;
  containing += other.containing;
  accuracy += other.accuracy;
}

void Blocks::make_room(std::uint64_t steps) {
  constexpr std::uint64_t kMostBlocks = 64;
  while (steps > length * kMostBlocks) {
    std::vector<StepTally> longer((tallies.size() + 1) / 2);
    for (std::size_t i = 0; i < tallies.size(); ++i) longer[i / 2].merge(tallies[i]);
    tallies = std::move(longer);
    length *= 2;
  }
  tallies.resize((steps + length - 1) / length);
}

bool Score::resamples_episodes() const {
  return std::ranges::count_if(episodes, [](const StepTally& episode) { return episode.steps > 0; }) >= 2;
}

}  // namespace lpcheck
