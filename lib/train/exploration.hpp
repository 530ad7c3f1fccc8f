#pragma once

#include <span>
#include <vector>

#include "lib/support/random.hpp"

namespace lpcheck {

/// The random actions of a policy in training, around the network's outputs: normal with a learnt deviation for each
/// output, or a choice with the outputs as log-odds.
class Exploration {
 public:
  /// No deviations means a choice.
  explicit Exploration(std::span<const double> log_deviations);

  /// Where derivatives are added, each times a factor.
  struct Slopes {
    std::span<double> outputs;
    std::span<double> log_deviations;
    double factor = 0;
  };

  /// As long as the outputs; a choice has its index first.
  [[nodiscard]] std::vector<double> draw(std::span<const double> outputs, Random& random) const;
  /// Up to a constant. With slopes, also adds its derivatives.
  double log_probability(std::span<const double> outputs, std::span<const double> action,
                         const Slopes* slopes = nullptr) const;
  /// The Kullback-Leibler divergence of this from an earlier distribution, and its derivatives.
  double divergence(std::span<const double> outputs, const Exploration& earlier,
                    std::span<const double> earlier_outputs, const Slopes& slopes) const;

 private:
  std::vector<double> log_deviations_;
  std::vector<double> deviations_;
};

}  // namespace lpcheck
