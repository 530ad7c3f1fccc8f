// For each state in turn, the offset that best reproduces the recorded responses is found by a coarse grid, since a
// saturating network has local minima, and then by Gauss-Newton steps along secants. One offset for all steps is a
// biased sensor. An offset for each step also fits one that is frozen, flipped, late or noisy, but fits more by chance,
// so it must explain more.
#include "lib/monitor/replay.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "lib/support/extremes.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/spacing.hpp"

namespace lpcheck {
namespace {

using ReplayColumns = Replay::Columns;

/// Of the size of a step's responses: above a log's rounding, and below what a fault gives.
constexpr double kReplayTolerance = 0.002;
constexpr std::size_t kFewestReplayedSteps = 8;
constexpr std::size_t kMostReplayedSteps = 24;
/// In spreads.
constexpr std::array kGridOffsets{0.3, -0.3, 1.5, -1.5, 5.0, -5.0, 20.0, -20.0};
constexpr double kStepForSlope = 0.01;
constexpr int kRefinements = 8;
/// A neuron is still if it moves by this share of what the network's does.
constexpr double kStillShare = 0.01;
constexpr double kLeastExplainedByBias = 0.8;
constexpr double kLeastExplainedByVaryingOffset = 0.97;
/// With fewer, almost any responses can be fitted by moving one state at each step.
constexpr std::size_t kFewestNeuronsForVaryingOffset = 3;

double range_of(const std::vector<double>& values) {
  const auto [low, high] = extremes_of(values);
  return high - low;
}

/// Keeps the steps whose responses the network does not give, up to a limit, and counts them all.
std::size_t keep_differing_steps(Replay& replay) {
  const ReplayColumns replayed = replay.network(replay.states);
  std::vector<std::size_t> differing;
  for (std::size_t row = 0; row < replayed.front().size(); ++row) {
    double error = 0;
    double size = 0;
    for (std::size_t n = 0; n < replayed.size(); ++n) {
      error += std::pow(replay.responses[n][row] - replayed[n][row], 2);
      size += std::pow(replayed[n][row], 2);
    }
    if (error > kReplayTolerance * kReplayTolerance * size + 1e-12) differing.push_back(row);
  }
  const std::vector<std::size_t> kept = evenly_thinned(differing, kMostReplayedSteps);
  for (ReplayColumns* columns : {&replay.states, &replay.responses}) {
    for (std::vector<double>& column : *columns) {
      for (std::size_t i = 0; i < kept.size(); ++i) column[i] = column[kept[i]];
      column.resize(kept.size());
    }
  }
  return differing.size();
}

/// Fits offsets of one state to the responses. Each group of neighbouring steps shares an offset.
class OffsetSearch {
 public:
  OffsetSearch(const Replay& replay, std::size_t state, std::size_t group_size)
      : replay_(replay),
        state_(state),
        group_size_(group_size),
        groups_(replay.responses.front().size() / group_size) {}

  SensorFault run() {
    best_ = trials_at(std::vector<double>(groups_));
    other_ = best_;
    const double unexplained = total_error();
    for (const double offset : kGridOffsets) try_offsets(std::vector<double>(groups_, offset * spread()));
    std::vector<double> offsets(groups_);
    for (int round = 0; round <= kRefinements; ++round) {
      // The first is a small step, which gives the slope.
      for (std::size_t g = 0; g < groups_; ++g)
        offsets[g] = round == 0 ? best_[g].offset + kStepForSlope * spread() : secant(g);
      try_offsets(offsets);
    }
    return {state_, groups_ == 1 ? std::optional(best_.front().offset) : std::nullopt, 1 - total_error() / unexplained};
  }

 private:
  struct Trial {
    double offset = 0;
    std::vector<double> residuals;
    double error = 0;
  };

  [[nodiscard]] double spread() const { return replay_.spreads[state_]; }

  [[nodiscard]] double total_error() const {
    return std::accumulate(best_.begin(), best_.end(), 0.0, [](double sum, const Trial& t) { return sum + t.error; });
  }

  [[nodiscard]] std::vector<Trial> trials_at(const std::vector<double>& offsets) const {
    ReplayColumns states = replay_.states;
    for (std::size_t row = 0; row < states[state_].size(); ++row) states[state_][row] += offsets[row / group_size_];
    const ReplayColumns replayed = replay_.network(states);
    std::vector<Trial> trials(groups_);
    for (std::size_t row = 0; row < states[state_].size(); ++row) {
      Trial& trial = trials[row / group_size_];
      trial.offset = offsets[row / group_size_];
      for (std::size_t n = 0; n < replayed.size(); ++n)
        trial.error += std::pow(trial.residuals.emplace_back(replayed[n][row] - replay_.responses[n][row]), 2);
    }
    return trials;
  }

  void try_offsets(const std::vector<double>& offsets) {
    other_ = trials_at(offsets);
    for (std::size_t g = 0; g < groups_; ++g) {
      if (other_[g].error < best_[g].error) std::swap(other_[g], best_[g]);
    }
  }

  /// The offset with the least error if the residuals were linear between the best trial and the other.
  [[nodiscard]] double secant(std::size_t group) const {
    const Trial& best = best_[group];
    const Trial& other = other_[group];
    double along = 0;
    double length = 0;
    for (std::size_t i = 0; i < best.residuals.size(); ++i) {
      const double change = other.residuals[i] - best.residuals[i];
      along -= change * best.residuals[i];
      length += change * change;
    }
    const double step = along / length * (other.offset - best.offset);
    return best.offset + (std::isfinite(step) ? step : 0);
  }

  const Replay& replay_;
  std::size_t state_;
  std::size_t group_size_;
  std::size_t groups_;
  // By group.
  std::vector<Trial> best_;
  std::vector<Trial> other_;
};

/// The best of the sensors that explain enough, with any that the steps cannot tell from it.
std::vector<SensorFault> best_sensors(const Replay& replay, std::size_t group_size, double least_explained) {
  std::vector<SensorFault> faults(replay.states.size());
  parallel_for(faults.size(), [&](std::size_t s) { faults[s] = OffsetSearch(replay, s, group_size).run(); });
  std::erase_if(faults, [&](const SensorFault& fault) { return !(fault.explained >= least_explained); });
  std::ranges::stable_sort(faults, std::greater(), &SensorFault::explained);
  const double left = faults.empty() ? 0 : 1 - faults.front().explained;
  std::erase_if(faults, [&](const SensorFault& fault) { return 1 - fault.explained > 2 * left + 1e-6; });
  return faults;
}

std::vector<SensorFault> faulty_sensors(const Replay& replay) {
  std::vector<SensorFault> biased = best_sensors(replay, replay.responses.front().size(), kLeastExplainedByBias);
  const bool is_settled = !biased.empty() && biased.front().explained >= kLeastExplainedByVaryingOffset;
  if (is_settled || replay.responses.size() < kFewestNeuronsForVaryingOffset) return biased;
  const std::vector<SensorFault> varying = best_sensors(replay, 1, kLeastExplainedByVaryingOffset);
  return varying.empty() ? biased : varying;
}

}  // namespace

ReplayFindings explain_by_replay(Replay replay) {
  ReplayFindings found{keep_differing_steps(replay)};
  if (found.differing_steps < kFewestReplayedSteps) return found;

  const ReplayColumns replayed = replay.network(replay.states);
  for (std::size_t n = 0; n < replayed.size(); ++n) {
    const bool is_still = range_of(replay.responses[n]) <= kStillShare * range_of(replayed[n]);
    const auto differs = [&](double value) {
      return std::abs(value - replay.responses[n].front()) > kReplayTolerance * std::abs(value) + 1e-6;
    };
    if (is_still && std::ranges::any_of(replayed[n], differs)) found.dead_neurons.push_back(n);
  }
  // A faulty sensor or other weights can also hold a neuron still, but they disturb the others too.
  Replay without_dead = replay;
  for (const std::size_t n : found.dead_neurons) without_dead.responses[n] = replayed[n];
  if (keep_differing_steps(without_dead) < kFewestReplayedSteps && found.dead_neurons.size() < replayed.size())
    return found;
  found.dead_neurons.clear();
  found.sensors = faulty_sensors(replay);
  return found;
}

}  // namespace lpcheck
