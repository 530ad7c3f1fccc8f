#pragma once

#include <memory>
#include <optional>
#include <string>

#include "lib/env/physics.hpp"

namespace lpcheck {

/// Ours, or a user's MJCF file with the same joints. One that cannot be used is an InputError.
std::shared_ptr<const PhysicsModel> cheetah_body(const std::optional<std::string>& path = std::nullopt);

/// Run forward as fast as possible: the observation, reward, reset and time limit of Gymnasium's HalfCheetah-v5.
class HalfCheetah : public Environment {
 public:
  /// The root's two slides and hinge, then the six that have motors.
  static constexpr std::size_t kJoints = 9;
  static constexpr std::size_t kMotors = 6;

  explicit HalfCheetah(std::shared_ptr<const PhysicsModel> body);

  /// Starts an episode with a position and a velocity for each joint.
  void start_at(std::span<const double, kJoints> positions, std::span<const double, kJoints> velocities);
  void reset(Random& random) override;
  StepResult step(std::span<const double> action) override;
  /// All positions but the distance run, then all velocities.
  [[nodiscard]] std::vector<double> state() const override;

 private:
  std::shared_ptr<const PhysicsModel> body_;
  Physics physics_;
  std::span<double> positions_ = physics_.field("qpos");
  std::span<double> velocities_ = physics_.field("qvel");
  std::span<double> controls_ = physics_.field("ctrl");
  int steps_ = 0;
};

}  // namespace lpcheck
