#pragma once

#include "lib/env/camera.hpp"

namespace lpcheck {

/// What makes a road harder than any that a policy learns on. Bends and pushes are each at the edge of what the
/// teacher can drive.
struct DrivingConditions {
  bool light = false;
  bool texture = false;
  bool bends = false;
  bool pushes = false;
};

/// Keep a car in its lane, seeing only a camera's image. Each episode has a road and scenery of its own, starts off
/// the centre, and ends with the road or when a wheel leaves the lane. A step's reward is the share of the road that
/// it covers, so the return is the share driven.
///
/// The car is a kinematic bicycle. The actions, each from -1 to 1, ask for an angle of the front wheels and a speed,
/// and both follow with a lag.
class Driving : public Environment {
 public:
  static constexpr double kSeconds = 0.1;
  static constexpr double kWheelbase = 2.7;
  /// The offset at which a car 1.8 m wide has a wheel on a line.
  static constexpr double kWidestOffset = (Road::kLaneWidth - 1.8) / 2;

  explicit Driving(CameraSize camera, DrivingConditions conditions = {}) : camera_(camera), conditions_(conditions) {}

  void reset(Random& random) override;
  StepResult step(std::span<const double> action) override;
  /// The speed v; the front wheels' heading delta; the offsets d from the centre of the lane and dl from the nearest
  /// dash; the heading error mu; and the road's curvature kappa.
  [[nodiscard]] std::vector<double> state() const override;
  [[nodiscard]] std::vector<double> observation() const override;
  /// A lane keeper that knows the state and the road ahead, and slows for bends.
  [[nodiscard]] std::vector<double> demonstration() const override;
  [[nodiscard]] Route route() const override;
  [[nodiscard]] Place position() const override { return car_.place; }
  [[nodiscard]] bool has_arrived() const override { return distance_ >= Road::kLength && is_in_lane(); }

 private:
  /// A sudden shift to the left and a turn that way, or both to the right, once the car has come so far.
  struct Push {
    double distance;
    double shift;
    double turn;
  };

  void draw_pushes(Random& random);
  [[nodiscard]] double offset() const { return road_->pose(distance_).local(car_.place).y; }
  [[nodiscard]] bool is_in_lane() const { return std::abs(offset()) <= kWidestOffset; }
  [[nodiscard]] double heading_error() const { return car_.heading - road_->pose(distance_).heading; }
  [[nodiscard]] double safe_speed() const;

  CameraSize camera_;
  DrivingConditions conditions_;
  std::vector<Push> pushes_;  ///< those still to come, the next one last
  std::optional<Road> road_;
  std::optional<Scenery> scenery_;
  Pose car_;  ///< of the rear axle, above which the camera is
  double distance_ = 0;
  double speed_ = 0;
  double steering_ = 0;
};

}  // namespace lpcheck
