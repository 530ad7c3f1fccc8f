#include "solver/network/refutation/box_peeling.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace lpcheck {
namespace {

/// Moving one end of one side.
struct Peel {
  std::size_t side = 0;
  bool from_below = false;
  double at = 0;
  /// The rise in the failing share, against the noise of so many samples. It may be negative.
  double gain = -kInfinity;
};

/// The members are in the order of that side. The seed stays.
Peel best_peel(const SampleRefs& sorted, double failing, const SampledState& seed, std::size_t side, bool from_below) {
  constexpr double kThinnest = 0.03;
  constexpr double kThickest = 0.15;
  const auto count = static_cast<double>(sorted.size());
  const auto nth = [&](std::size_t n) { return sorted[from_below ? n : sorted.size() - 1 - n]; };
  Peel best;
  double lost = 0;
  for (std::size_t n = 0; n + 1 < sorted.size() && nth(n) != &seed; ++n) {
    const auto gone = static_cast<double>(n + 1);
    lost += nth(n)->fails() ? 1 : 0;
    // A thick slice is taken only where it costs nothing, since a patient search keeps more of the region.
    if (failing - lost < kLeastFailingSamples || (gone > kThickest * count + 1 && lost > 0)) break;
    const double gain = ((failing - lost) / (count - gone) - failing / count) / std::sqrt(gone);
    if (gain > best.gain && (gain > 0 || gone >= kThinnest * count))
      best = {side, from_below, (nth(n)->state[side] + nth(n + 1)->state[side]) / 2, gain};
  }
  return best;
}

struct RatedBox {
  IntervalBox box;
  double worth = -kInfinity;
};

/// The best box on the way down to the seed. `members` has the samples in the order of each side.
RatedBox peeled_around(const SampledState& seed, const IntervalBox& whole, std::vector<SampleRefs> members) {
  // So many failing samples are given up to leave out one that does not fail.
  constexpr double kCostOfPassing = 50;
  IntervalBox box = whole;
  RatedBox best_so_far{whole};
  std::set<std::size_t> cut;
  while (true) {
    const auto failing = static_cast<double>(std::ranges::count_if(members[0], &SampledState::fails));
    const double passing = static_cast<double>(members[0].size()) - failing;
    if (const double worth = failing - kCostOfPassing * passing; worth > best_so_far.worth) best_so_far = {box, worth};
    Peel best;
    for (std::size_t s = 0; s < box.size() && passing > 0; ++s) {
      if (is_as_narrow_as_rounding(whole[s]) || (cut.size() == kMostPeeledStates && !cut.contains(s))) continue;
      for (const bool from_below : {true, false}) {
        if (const Peel peel = best_peel(members[s], failing, seed, s, from_below); peel.gain > best.gain) best = peel;
      }
    }
    if (best.gain == -kInfinity) break;
    (best.from_below ? box[best.side].low : box[best.side].high) = best.at;
    cut.insert(best.side);
    const auto is_peeled = [&](const SampledState* sample) {
      return best.from_below ? sample->state[best.side] <= best.at : sample->state[best.side] >= best.at;
    };
    for (SampleRefs& sorted : members) std::erase_if(sorted, is_peeled);
  }
  return best_so_far;
}

/// Grows evenly from the seed, and stops an end at each sample that does not fail. Peeling can end in a sliver where
/// the samples fail on two sides of the box, and this cannot. It is worth nothing if it takes too many states.
RatedBox grown_from(const SampledState& seed, const IntervalBox& whole, const SampleRefs& samples) {
  struct Obstacle {
    double distance = 0;
    std::size_t side = 0;
    const SampledState* sample = nullptr;
  };
  std::vector<Obstacle> obstacles;
  for (const SampledState* sample : samples) {
    if (sample->fails()) continue;
    Obstacle& obstacle = obstacles.emplace_back(Obstacle{.sample = sample});
    for (std::size_t s = 0; s < whole.size(); ++s) {
      if (is_as_narrow_as_rounding(whole[s])) continue;
      const double distance = std::abs(sample->state[s] - seed.state[s]) / whole[s].width();
      if (distance > obstacle.distance) obstacle = {distance, s, sample};
    }
  }
  std::ranges::stable_sort(obstacles, {}, &Obstacle::distance);

  IntervalBox box = whole;
  std::set<std::size_t> cut;
  for (const auto [distance, side, sample] : obstacles) {
    if (!box_holds(box, *sample)) continue;
    cut.insert(side);
    if (distance == 0 || cut.size() > kMostPeeledStates) return {whole};
    const double value = sample->state[side];
    (value < seed.state[side] ? box[side].low : box[side].high) = std::nextafter(value, seed.state[side]);
  }
  const auto held = std::ranges::count_if(samples, [&](const SampledState* sample) { return box_holds(box, *sample); });
  return {box, static_cast<double>(held)};
}

/// Moves each end outwards until it would take in a sample that does not fail.
IntervalBox pasted(IntervalBox box, const IntervalBox& whole, const SampleRefs& samples) {
  for (std::size_t s = 0; s < box.size(); ++s) {
    const Enclosure peeled = std::exchange(box[s], whole[s]);
    for (const SampledState* sample : samples) {
      if (sample->fails() || !box_holds(box, *sample)) continue;
      const double value = sample->state[s];
      if (value < peeled.low) box[s].low = std::nextafter(value, peeled.low);
      if (value > peeled.high) box[s].high = std::nextafter(value, peeled.high);
    }
  }
  return box;
}

}  // namespace

bool box_holds(const IntervalBox& box, const SampledState& sample) {
  for (std::size_t s = 0; s < box.size(); ++s) {
    if (sample.state[s] < box[s].low || sample.state[s] > box[s].high) return false;
  }
  return true;
}

IntervalBox peeled_box(const IntervalBox& whole, const SampleRefs& samples) {
  constexpr std::size_t kSeeds = 3;
  std::vector<SampleRefs> by_side(whole.size(), samples);
  for (std::size_t s = 0; s < whole.size(); ++s)
    std::ranges::sort(by_side[s], {}, [s](const SampledState* sample) { return sample->state[s]; });
  SampleRefs failing = samples;
  std::erase_if(failing, [](const SampledState* sample) { return !sample->fails(); });
  std::ranges::stable_sort(failing, std::greater(), &SampledState::depth);

  // The sample that fails most may lie in a sliver that earlier boxes have left, so some that fail less are tried too.
  RatedBox best{whole};
  for (std::size_t seed = 0; seed < kSeeds; ++seed) {
    const SampledState& from = *failing.at(seed * failing.size() / (4 * kSeeds));
    for (const RatedBox& found : {peeled_around(from, whole, by_side), grown_from(from, whole, samples)}) {
      if (found.worth > best.worth) best = found;
    }
  }
  return pasted(best.box, whole, samples);
}

}  // namespace lpcheck
