#pragma once

#include <memory>
#include <optional>
#include <string>

#include "lib/env/environment.hpp"

struct mjModel_;
struct mjData_;

namespace lpcheck {

/// Whether this lpcheck was built with MuJoCo. Without it, making a CheetahBody is an InputError that says so.
bool has_mujoco();

/// A compiled MuJoCo model, which any number of environments may share.
struct CheetahBody {
  /// Ours, or a user's MJCF file with the same joints. One that cannot be used is an InputError.
  explicit CheetahBody(const std::optional<std::string>& path = std::nullopt);

  /// Differs between models that MuJoCo compiles differently, wherever their files lie.
  [[nodiscard]] std::string fingerprint() const;

  std::string name;
  std::shared_ptr<const mjModel_> model;
};

/// Run forward as fast as possible: the observation, reward, reset and time limit of Gymnasium's HalfCheetah-v5.
class HalfCheetah : public Environment {
 public:
  /// The root's two slides and hinge, then the six that have motors.
  static constexpr std::size_t kJoints = 9;
  static constexpr std::size_t kMotors = 6;

  explicit HalfCheetah(CheetahBody body);

  /// Starts an episode with a position and a velocity for each joint.
  void start_at(std::span<const double, kJoints> positions, std::span<const double, kJoints> velocities);
  void reset(Random& random) override;
  StepResult step(std::span<const double> action) override;
  /// All positions but the distance run, then all velocities.
  [[nodiscard]] std::vector<double> state() const override;

 private:
  CheetahBody body_;
  std::shared_ptr<mjData_> data_;
  int steps_ = 0;
};

}  // namespace lpcheck
