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

void Score::append(Score later) {
  scan.steps += later.scan.steps;
  scan.dropped_rows += later.scan.dropped_rows;
  scan.dropped_steps += later.scan.dropped_steps;
  if (scan.empty_rows == 0) scan.first_empty_row = later.scan.first_empty_row;
  scan.empty_rows += later.scan.empty_rows;
  std::ranges::move(later.scan.notes, std::back_inserter(scan.notes));
  std::ranges::move(later.scan.assumptions, std::back_inserter(scan.assumptions));
  std::ranges::move(later.scan.return_assumptions, std::back_inserter(scan.return_assumptions));
  std::ranges::move(later.scan.episodes, std::back_inserter(scan.episodes));
  if (scan.no_returns.empty()) scan.no_returns = later.scan.no_returns;
  if (!scan.no_returns.empty()) {
    for (Episode& episode : scan.episodes) episode.total_reward = std::numeric_limits<double>::quiet_NaN();
  }
  total.merge(later.total);
  std::ranges::copy(later.episodes, std::back_inserter(episodes));
  blocks.make_room(total.steps);
  later.blocks.make_room(total.steps);
  for (std::size_t b = 0; b < blocks.tallies.size(); ++b) blocks.tallies[b].merge(later.blocks.tallies.at(b));
  for (std::size_t r = 0; r < rules.size(); ++r) rules[r].merge(later.rules.at(r));
  for (std::size_t n = 0; n < neurons.size(); ++n) neurons[n].merge(later.neurons.at(n));
  for (const auto& [conflict, tally] : later.conflicts) conflicts[conflict].merge(tally);
  out_of_domain.merge(later.out_of_domain);
  sample.merge(std::move(later.sample));
}

bool Score::resamples_episodes() const {
  return std::ranges::count_if(episodes, [](const StepTally& episode) { return episode.steps > 0; }) >= 2;
}

}  // namespace lpcheck
