#include "lib/env/driving.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {
namespace {

constexpr double kFullSteering = 0.2;
/// Even the slowest is forward, and the lane is too narrow to turn round in, so every episode ends.
constexpr double kMiddleSpeed = 8;
constexpr double kSpeedRange = 4;
/// The share of the way to what is asked that each goes in a step.
constexpr double kSteeringResponse = 0.5;
constexpr double kSpeedResponse = 0.1;
/// The teacher takes such a bend at the least speed, with nearly all the steering.
constexpr double kSharpestUnseen = 0.072;

/// Rounded to a multiple of 2^-40, so that differences of these add up exactly and a whole road scores exactly 1.
double share_of_road(double distance) { return std::round(std::min(distance / Road::kLength, 1.0) * 0x1p40) * 0x1p-40; }

}  // namespace

void Driving::reset(Random& random) {
  road_.emplace(random, conditions_.bends ? kSharpestUnseen : Road::kSharpest);
  scenery_.emplace(random);
  distance_ = 0;
  car_.place = {0, random.uniform(-0.5, 0.5)};
  car_.heading = random.uniform(-0.08, 0.08);
  speed_ = safe_speed() + random.uniform(-1, 1);
  steering_ = std::atan(kWheelbase * road_->curvature(0));
  // These draws come last, so that an episode has the same road and start under each condition.
  if (conditions_.light) scenery_->draw_unseen_light(random);
  if (conditions_.texture) scenery_->draw_unseen_texture(random);
  pushes_.clear();
  if (conditions_.pushes) draw_pushes(random);
}

void Driving::draw_pushes(Random& random) {
  constexpr int kPushes = 7;
  constexpr double kMetresApart = 25;
  for (int push = kPushes; push > 0; --push) {
    const double side = random.uniform() < 0.5 ? -1 : 1;
    pushes_.push_back({push * kMetresApart, side * random.uniform(0.4, 0.6), side * random.uniform(0.12, 0.15)});
  }
}

Environment::StepResult Driving::step(std::span<const double> action) {
  steering_ += kSteeringResponse * (kFullSteering * action[0] - steering_);
  speed_ += kSpeedResponse * (kMiddleSpeed + kSpeedRange * action[1] - speed_);
  const double travel = speed_ * kSeconds;
  const double turn = travel * std::tan(steering_) / kWheelbase;
  car_ = {Pose{car_.place, car_.heading + turn / 2}.global({travel, 0}), car_.heading + turn};
  if (!pushes_.empty() && distance_ >= pushes_.back().distance) {
    car_ = {car_.global({0, pushes_.back().shift}), car_.heading + pushes_.back().turn};
    pushes_.pop_back();
  }
  const double before = distance_;
  distance_ = road_->distance_of(car_.place, distance_);
  if (!is_in_lane()) return {0, true};
  return {share_of_road(distance_) - share_of_road(before), has_arrived()};
}

std::vector<double> Driving::state() const {
  return {speed_,          steering_,
          offset(),        std::remainder(distance_, Road::kDashPeriod),
          heading_error(), road_->curvature(distance_)};
}

std::vector<double> Driving::observation() const { return render_view(*road_, *scenery_, car_, distance_, camera_); }

double Driving::safe_speed() const {
  return std::max(10 - 4 * std::abs(road_->curvature(distance_ + 8)) / Road::kSharpest, kMiddleSpeed - kSpeedRange);
}

std::vector<double> Driving::demonstration() const {
  // The offset then dies away like a spring that is nearly critically damped, within about 15 m. The curvature is
  // read a little ahead to make up for the steering's lag.
  const double curvature = road_->curvature(distance_ + 1.5) - 0.06 * offset() - 0.45 * heading_error();
  return {std::clamp(std::atan(kWheelbase * curvature) / kFullSteering, -1.0, 1.0),
          (safe_speed() - kMiddleSpeed) / kSpeedRange};
}

Route Driving::route() const {
  std::vector<Place> points;
  for (int metres = 0; metres <= Road::kLength; ++metres) points.push_back(road_->pose(metres).place);
  return {points, kWidestOffset};
}

}  // namespace lpcheck
