#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lpcheck {

/// A step's reward as a short polynomial of its states, or of its responses.
struct RewardModel {
  struct Term {
    /// Of two centred values a and b: a, a b, or (a - b)^2, which is how a reward for tracking a command is written.
    enum class Form : std::uint8_t { kValue, kProduct, kSquaredGap };

    Form form = Form::kValue;
    std::size_t first = 0;
    std::size_t second = 0;
    double first_centre = 0;
    double second_centre = 0;
    double weight = 0;
  };

  double constant = 0;
  std::vector<Term> terms;
  /// The range of the calibration's rewards, which no estimate leaves.
  double low = 0;
  double high = 0;
  /// On the calibration's steps: the mean estimate, and the share of the rewards' variance that it explains.
  double healthy_mean = 0;
  double r2 = 0;

  [[nodiscard]] double operator()(std::span<const double> values) const { return clipped(polynomial(values)); }
  /// Outside the range it only shows that the robot is where the calibration never was.
  [[nodiscard]] double polynomial(std::span<const double> values) const;
  [[nodiscard]] double clipped(double polynomial) const;
};

/// Picks up to 12 terms one by one, each the one that lowers the squared error most. `columns` and `rewards` hold a
/// sample of steps, and `positions` says which of a step's values each column is. The last four figures are left unset.
RewardModel fit_reward_terms(std::vector<std::vector<double>> columns, std::span<const std::size_t> positions,
                             std::vector<double> rewards);

}  // namespace lpcheck
