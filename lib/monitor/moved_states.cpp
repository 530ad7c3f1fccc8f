#include "lib/monitor/moved_states.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/interpret/state_statistics.hpp"
#include "lib/support/spacing.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool is_named_as_command(const std::string& name) {
  static constexpr std::array<std::string_view, 8> kWords{"cmd",    "command", "commands", "goal",
                                                          "target", "desired", "setpoint", "ref"};
  const std::string lower = lower_case(name);
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  for (auto start = lower.begin(); start != lower.end();) {
    const auto end = std::find_if_not(start, lower.end(), is_letter);
    if (std::ranges::count(kWords, std::string_view(start, end)) > 0) return true;
    start = std::find_if(end, lower.end(), is_letter);
  }
  return false;
}

Covariance independent_states(const Program& program) {
  const StateStatistics statistics(program);
  const std::vector<std::string> names = program.variables();
  Covariance covariance;
  for (const std::size_t s : evenly_spaced(names.size(), Covariance::kMostOfEach)) {
    const double scale = statistics.spread(names[s]).value_or(0);
    if (!(scale > 0)) continue;
    covariance.correlations.resize(covariance.correlations.size() + covariance.states.size());
    covariance.correlations.push_back(1);
    covariance.states.push_back(s);
    covariance.centres.push_back(statistics.centre(names[s]).value_or(0));
    covariance.scales.push_back(scale);
  }
  return covariance;
}

/// Row `i` of the inverse of the correlations, W'W, weighs the states into state i's departure from the others.
MovedState departure_of(std::size_t i, const Covariance& covariance, const std::vector<double>& whitening,
                        const std::vector<std::vector<double>>& steps) {
  std::vector<double> weights(covariance.states.size());
  for (std::size_t row = i; row < weights.size(); ++row) {
    for (std::size_t j = 0; j <= row; ++j)
      weights[j] += whitening[triangle_start(row) + i] * whitening[triangle_start(row) + j];
  }
  // Its variance in the calibration, which the ridge has no part in. A state that was constant there has none.
  constexpr double kLeastShareOfRidge = 0.01;
  double healthy = weights[i];
  std::vector<double> departures(steps.front().size());
  for (std::size_t j = 0; j < weights.size(); ++j) {
    healthy -= Covariance::kStateRidge * weights[j] * weights[j];
    for (std::size_t row = 0; row < departures.size(); ++row) {
      const double scaled = (steps[covariance.states[j]][row] - covariance.centres[j]) / covariance.scales[j];
      departures[row] += weights[j] * std::clamp(scaled, -Distance::kFurthest, Distance::kFurthest);
    }
  }
  const auto [mean, variance] = Moments::of(departures);
  healthy = std::max(healthy, kLeastShareOfRidge * weights[i]);
  const double square = mean * mean + variance;
  return {covariance.states[i], mean / weights[i], std::sqrt(square / healthy), 2 * mean * mean > square - healthy};
}

}  // namespace

std::vector<bool> find_commands(const Program& program, const std::optional<Reference>& reference) {
  std::vector<bool> commands;
  for (const std::string& name : program.variables()) commands.push_back(is_named_as_command(name));
  if (!reference) return commands;
  for (const std::size_t s : reference->held_states) commands[s] = true;
  return commands;
}

std::vector<MovedState> find_moved_states(const Program& program, const std::optional<Reference>& reference,
                                          const std::vector<std::vector<double>>& steps) {
  constexpr double kLeastRatio = 1.2;
  if (steps.empty() || steps.front().empty()) return {};
  const Covariance covariance = reference ? reference->covariance.of_states() : independent_states(program);
  const std::vector<double> whitening = whitening_of(covariance);
  const std::vector<bool> commands = find_commands(program, reference);
  std::vector<MovedState> moved;
  double total = 0;
  for (std::size_t i = 0; i < covariance.states.size() && !whitening.empty(); ++i) {
    MovedState state = departure_of(i, covariance, whitening, steps);
    if (commands[state.state] || state.ratio < kLeastRatio) continue;
    total += state.share = state.ratio * state.ratio - 1;
    moved.push_back(state);
  }
  for (MovedState& state : moved) state.share /= total;
  std::ranges::stable_sort(moved, std::greater(), &MovedState::ratio);
  return moved;
}

}  // namespace lpcheck
