#pragma once

#include <array>

#include "lib/env/environment.hpp"

/// The dynamics, rewards, resets and time limits of Gymnasium's tasks. Observations are float32, as there.
namespace lpcheck {

/// Swing a pendulum upright, where theta is 0, with too little torque to lift it directly.
class Pendulum : public Environment {
 public:
  explicit Pendulum(double theta = 0, double theta_dot = 0) : theta_(theta), theta_dot_(theta_dot) {}

  void reset(Random& random) override;
  StepResult step(std::span<const double> action) override;
  /// Theta is wrapped to ±π.
  [[nodiscard]] std::vector<double> state() const override;
  [[nodiscard]] std::vector<double> observation() const override;

 private:
  double theta_;
  double theta_dot_;
  int steps_ = 0;
};

/// Balance a pole on a cart by pushing left (0) or right (1).
class CartPole : public Environment {
 public:
  explicit CartPole(std::array<double, 4> state = {}) : state_(state) {}

  void reset(Random& random) override;
  StepResult step(std::span<const double> action) override;
  [[nodiscard]] std::vector<double> state() const override { return {state_.begin(), state_.end()}; }
  [[nodiscard]] std::vector<double> observation() const override;

 private:
  std::array<double, 4> state_;
  int steps_ = 0;
};

}  // namespace lpcheck
