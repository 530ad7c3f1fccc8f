#include "lib/model/logged_states.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::vector<double> deviations_in(const Trace& log, const std::vector<std::string>& states) {
  std::vector<RunningMoments> moments(states.size());
  log.scan({states}, [&](const Batch& batch) {
    return [&] {
      for (std::size_t s = 0; s < states.size(); ++s) {
        for (const double value : std::span(batch.columns[s]).first(batch.rows)) moments[s].add(value);
      }
    };
  });
  std::vector<double> deviations(states.size());
  std::ranges::transform(moments, deviations.begin(), &RunningMoments::deviation);
  return deviations;
}

LoggedStates states_in(std::span<const Trace> logs, const std::vector<std::string>& states) {
  constexpr std::size_t kMostNumbers = 100'000'000;
  constexpr std::size_t kNumbersOfAPlace = 16;
  const std::size_t most_steps = kMostNumbers / (states.size() + kNumbersOfAPlace);
  LoggedStates logged;
  for (const Trace& log : logs) {
    log.scan({states}, [&](const Batch& batch) {
      return [&] {
        if (logged.states.size() + batch.rows > most_steps) {
          refuse("{}: a proof near each recorded state takes {} steps at most; give a shorter log", log.name(),
                 with_commas(most_steps));
        }
        for (std::size_t row = 0; row < batch.rows; ++row) {
          std::vector<double>& state = logged.states.emplace_back(states.size());
          for (std::size_t s = 0; s < state.size(); ++s) state[s] = batch.columns[s][row];
          logged.places.push_back(batch.where(row));
        }
      };
    });
  }
  return logged;
}

std::vector<NearestStep> nearest_steps(std::span<const Trace> logs, const std::vector<std::string>& states,
                                       const Rows& points) {
  const std::vector<double> deviations = deviations_in(logs.front(), states);
  std::vector<NearestStep> nearest(points.size());
  const auto compare = [&](const Batch& batch, const std::vector<double>& point, NearestStep& best) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      double distance = 0;
      for (std::size_t s = 0; s < states.size() && distance < best.distance; ++s) {
        if (const double apart = std::abs(point[s] - batch.columns[s][row]); apart > 0)
          distance = std::max(distance, apart / deviations[s]);  // infinite for a state that never varies
      }
      if (distance < best.distance) best = {batch.where(row), distance};
    }
  };
  for (const Trace& log : logs) {
    log.scan({states}, [&](const Batch& batch) {
      return [&] {
        for (std::size_t p = 0; p < points.size(); ++p) compare(batch, points[p], nearest[p]);
      };
    });
  }
  return nearest;
}

}  // namespace lpcheck
