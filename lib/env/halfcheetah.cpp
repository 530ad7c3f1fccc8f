#include "lib/env/halfcheetah.hpp"

#include <algorithm>
#include <cheetah_model.hpp>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::shared_ptr<const PhysicsModel> cheetah_body(const std::optional<std::string>& path) {
  if (!path) {
    static const auto kBundled = std::make_shared<const PhysicsModel>("the bundled model", assets::runner_xml);
    return kBundled;
  }
  auto body = std::make_shared<const PhysicsModel>(*path);
  const std::size_t coordinates = body->addresses(ModelPart::kWorld, 0, "qpos").size();
  if (body->joints().size() != HalfCheetah::kJoints || coordinates != HalfCheetah::kJoints ||
      body->actuators().size() != HalfCheetah::kMotors) {
    refuse("{}: halfcheetah needs {} slide or hinge joints and {} actuators, but this has {} with {}, and {}",
           body->name(), HalfCheetah::kJoints, HalfCheetah::kMotors, counted(body->joints().size(), "joint"),
           counted(coordinates, "coordinate"), counted(body->actuators().size(), "actuator"));
  }
  if (!body->joints().front().is_slide)
    refuse("{}: the first joint must be the slide along which it runs", body->name());
  return body;
}

HalfCheetah::HalfCheetah(std::shared_ptr<const PhysicsModel> body) : body_(std::move(body)), physics_(*body_) {}

void HalfCheetah::start_at(std::span<const double, kJoints> positions, std::span<const double, kJoints> velocities) {
  physics_.reset(std::nullopt);
  std::ranges::copy(positions, positions_.begin());
  std::ranges::copy(velocities, velocities_.begin());
  steps_ = 0;
}

void HalfCheetah::reset(Random& random) {
  physics_.reset(std::nullopt);
  for (double& position : positions_) position += random.uniform(-0.1, 0.1);
  for (double& velocity : velocities_) velocity = 0.1 * random.normal();
  steps_ = 0;
}

Environment::StepResult HalfCheetah::step(std::span<const double> action) {
  constexpr int kSubsteps = 5;
  const double start = positions_[0];
  double effort = 0;
  for (std::size_t m = 0; m < kMotors; ++m) {
    controls_[m] = action[m];
    effort += action[m] * action[m];
  }
  for (int substep = 0; substep < kSubsteps; ++substep) physics_.step();
  ++steps_;
  if (const std::optional<std::string> cause = physics_.instability())
    refuse("{}: the simulation failed at step {}: {}", body_->name(), steps_, *cause);
  const double speed = (positions_[0] - start) / (kSubsteps * body_->timestep());
  return {speed - 0.1 * effort, false, steps_ >= 1000};
}

std::vector<double> HalfCheetah::state() const {
  std::vector<double> values(2 * kJoints - 1);
  std::ranges::copy(velocities_, std::ranges::copy(positions_.subspan(1), values.begin()).out);
  return values;
}

}  // namespace lpcheck
