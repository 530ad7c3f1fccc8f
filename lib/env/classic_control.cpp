#include "lib/env/classic_control.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lpcheck {
namespace {

constexpr double kPi = std::numbers::pi;

std::vector<double> as_float32(const std::vector<double>& values) {
  const std::vector<float> narrow(values.begin(), values.end());
  return {narrow.begin(), narrow.end()};
}

}  // namespace

void Pendulum::reset(Random& random) {
  theta_ = random.uniform(-kPi, kPi);
  theta_dot_ = random.uniform(-1, 1);
  steps_ = 0;
}

Environment::StepResult Pendulum::step(std::span<const double> action) {
  constexpr double kSeconds = 0.05;
  const double torque = std::clamp(action[0], -2.0, 2.0);
  const double angle = state()[0];
  const double cost = angle * angle + 0.1 * theta_dot_ * theta_dot_ + 0.001 * torque * torque;
  theta_dot_ = std::clamp(theta_dot_ + kSeconds * (15 * std::sin(theta_) + 3 * torque), -8.0, 8.0);
  theta_ += kSeconds * theta_dot_;
  return {-cost, false, ++steps_ >= 200};
}

std::vector<double> Pendulum::state() const {
  return {theta_ - 2 * kPi * std::floor((theta_ + kPi) / (2 * kPi)), theta_dot_};
}

std::vector<double> Pendulum::observation() const {
  return as_float32({std::cos(theta_), std::sin(theta_), theta_dot_});
}

void CartPole::reset(Random& random) {
  for (double& value : state_) value = random.uniform(-0.05, 0.05);
  steps_ = 0;
}

Environment::StepResult CartPole::step(std::span<const double> action) {
  constexpr double kSeconds = 0.02;
  constexpr double kGravity = 9.8;
  constexpr double kPoleMass = 0.1;
  constexpr double kTotalMass = 1.1;
  constexpr double kHalfLength = 0.5;
  auto& [x, x_dot, theta, theta_dot] = state_;
  const double force = action[0] > 0.5 ? 10 : -10;
  const double push = (force + kPoleMass * kHalfLength * theta_dot * theta_dot * std::sin(theta)) / kTotalMass;
  const double cosine = std::cos(theta);
  const double angular = (kGravity * std::sin(theta) - cosine * push) /
                         (kHalfLength * (4.0 / 3 - kPoleMass * cosine * cosine / kTotalMass));
  x += kSeconds * x_dot;
  x_dot += kSeconds * (push - kPoleMass * kHalfLength * angular * cosine / kTotalMass);
  theta += kSeconds * theta_dot;
  theta_dot += kSeconds * angular;
  return {1, std::abs(x) > 2.4 || std::abs(theta) > 12 * kPi / 180, ++steps_ >= 500};
}

std::vector<double> CartPole::observation() const { return as_float32(state()); }

}  // namespace lpcheck
