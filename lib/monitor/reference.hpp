#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lib/interpret/dataset.hpp"
#include "lib/logic/program.hpp"
#include "lib/monitor/alarm_limits.hpp"
#include "lib/monitor/distance.hpp"
#include "lib/monitor/harm.hpp"

namespace lpcheck {

/// What a calibration keeps of a healthy robot, for the monitor to hold later logs against.
struct Reference {
  /// How healthy steps scored on one set of columns, each under a distance that was fitted without it.
  struct Scores {
    /// The mean squared distance. It is added to each before the logarithm, which would otherwise make much of small
    /// moves around a set-point.
    double floor = 1;
    /// Of those logarithms.
    double mean = 0;
    double deviation = 1;
    double high_level = 0;
    /// The most steps in a row that were frozen.
    double most_repeats = 0;
    std::array<PeakTail, kSums> peaks;
    std::optional<RewardModel> reward;

    [[nodiscard]] double of(double squared_distance) const {
      return (std::log(squared_distance + floor) - mean) / deviation;
    }
  };

  std::uint64_t steps = 0;
  std::size_t neuron_count = 0;
  std::size_t state_count = 0;
  Covariance covariance;
  Scores with_states;
  Scores of_responses;
  /// The states that hold one value for long stretches, as an operator's commands do.
  std::vector<std::size_t> held_states;
  std::optional<HealthyReturn> healthy_return;

  [[nodiscard]] const Scores& scores(bool has_states) const { return has_states ? with_states : of_responses; }

  /// Nothing if there are too few steps.
  static std::optional<Reference> fit(const Dataset& data);
  /// There is a reward for each step of `data`, which has the same columns as what was fitted.
  void fit_rewards(const Dataset& data, std::span<const double> rewards);

  /// As `meta` lines.
  void store(Program& program) const;
  /// Nothing if the program stores none. One that is damaged, or is another program's, is an InputError.
  static std::optional<Reference> of(const Program& program, std::string_view file);
};

}  // namespace lpcheck
