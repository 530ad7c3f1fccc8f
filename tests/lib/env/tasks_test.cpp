#include <gmock/gmock.h>

#include "lib/env/driving.hpp"
#include "lib/env/halfcheetah.hpp"
#include "lib/support/error.hpp"
#include "lib/support/statistics.hpp"
#include "tests/support/networks.hpp"

namespace lpcheck::test {
namespace {

TEST(HalfCheetah, SingleStepsMatchGymnasium) {
  if (!has_mujoco()) GTEST_SKIP() << "built without MuJoCo";
  using Joints = std::array<double, HalfCheetah::kJoints>;
  HalfCheetah cheetah{cheetah_body()};
  const nlohmann::json transitions = vectors("halfcheetah")["transitions"];
  ASSERT_EQ(transitions.size(), 12U);
  for (const nlohmann::json& step : transitions) {
    cheetah.start_at(step["qpos"].get<Joints>(), step["qvel"].get<Joints>());
    EXPECT_NEAR(cheetah.step(step["action"].get<std::vector<double>>()).reward, step["reward"], 1e-8) << step["kind"];
    EXPECT_THAT(cheetah.observation(),
                testing::Pointwise(testing::DoubleNear(1e-8), step["observation"].get<std::vector<double>>()));
  }
}

TEST(HalfCheetah, StartsAsInGymnasium) {
  if (!has_mujoco()) GTEST_SKIP() << "built without MuJoCo";
  HalfCheetah cheetah{cheetah_body()};
  Random random(0);
  RunningMoments positions;
  RunningMoments velocities;
  for (int episode = 0; episode < 300; ++episode) {
    cheetah.reset(random);
    const std::vector<double> state = cheetah.state();
    for (std::size_t i = 0; i < state.size(); ++i) (i < 8 ? positions : velocities).add(state[i]);
  }
  EXPECT_NEAR(positions.mean, 0, 0.005);
  EXPECT_NEAR(positions.deviation(), 0.1 / std::sqrt(3), 0.003);
  EXPECT_NEAR(velocities.deviation(), 0.1, 0.005);
}

TEST(HalfCheetah, SaysSoWithoutMujoco) {
  if (has_mujoco()) GTEST_SKIP() << "built with MuJoCo";
  EXPECT_THAT([] { make_task("halfcheetah", {}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("install libmujoco-dev")));
}

Driving started_car(std::uint64_t episode) {
  Driving car({8, 8});
  Random random(0, episode);
  car.reset(random);
  return car;
}

/// Positive where the three turn left.
double curvature_through(Place a, Place b, Place c) {
  const auto apart = [](Place p, Place q) { return std::hypot(p.x - q.x, p.y - q.y); };
  return 2 * ((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / (apart(a, b) * apart(b, c) * apart(a, c));
}

TEST(Driving, SteadySteeringDrivesTheBicyclesCircle) {
  Driving car = started_car(0);
  std::vector<Place> places;
  for (int step = 0; step < 30; ++step) {
    car.step(std::vector{0.5, 0.0});
    places.push_back(car.position());
  }
  EXPECT_NEAR(curvature_through(places[19], places[24], places[29]), std::tan(car.state()[1]) / Driving::kWheelbase,
              1e-5);
}

TEST(Driving, TheStateAgreesWithThePathAndTheRoute) {
  Driving car = started_car(1);
  const std::vector<Place> route = car.route().centre;
  double driven = 0;
  for (int step = 0; step < 150; ++step) {
    const Place before = car.position();
    std::vector<double> action = car.demonstration();
    action[0] += 0.25 * std::sin(step / 5.0);
    driven += car.step(action).reward * Road::kLength;
    const Place now = car.position();
    const auto gap = [&](Place p) { return std::hypot(p.x - now.x, p.y - now.y); };
    const auto nearest = std::max(std::ranges::min_element(route, {}, gap), route.begin() + 1);
    const double bearing = std::atan2(nearest[1].y - nearest[-1].y, nearest[1].x - nearest[-1].x);
    const auto [ahead, left] = Pose{*nearest, bearing}.local(now);
    const std::vector<double> state = car.state();
    const double half_turn = state[0] * Driving::kSeconds * std::tan(state[1]) / Driving::kWheelbase / 2;
    const double heading = std::atan2(now.y - before.y, now.x - before.x) + half_turn;
    ASSERT_NEAR(state[0] * Driving::kSeconds, gap(before), 1e-9);
    ASSERT_NEAR(state[2], left, 0.01);
    ASSERT_NEAR(driven, static_cast<double>(nearest - route.begin()) + ahead, 0.02);
    ASSERT_NEAR(state[3], std::remainder(driven, Road::kDashPeriod), 1e-9);
    ASSERT_NEAR(std::sin(state[4]), std::sin(heading - bearing - ahead * state[5]), 0.002);
    ASSERT_NEAR(state[5], curvature_through(nearest[-1], *nearest, nearest[1]), 0.003);
  }
}

TEST(Driving, TheTeacherArrivesAndNoSteadyDriverGetsFar) {
  const auto mean_share = [](const std::function<std::vector<double>(const Driving&)>& driver) {
    double sum = 0;
    for (std::uint64_t episode = 0; episode < 20; ++episode) {
      Driving car = started_car(episode);
      for (Environment::StepResult outcome; !outcome.terminated;) {
        outcome = car.step(driver(car));
        sum += outcome.reward;
      }
    }
    return sum / 20;
  };
  EXPECT_EQ(mean_share(&Driving::demonstration), 1);
  for (const double steering : {-1.0, -0.2, 0.0, 0.2})
    EXPECT_LT(mean_share([&](const Driving&) { return std::vector{steering, -1.0}; }), 0.15);
}

struct TeachersDrive {
  double share = 0;
  double sharpest = 0;
  int jolts = 0;
  std::vector<double> first_view;
};

TeachersDrive drive_under(const std::vector<std::string>& conditions, std::uint64_t episode) {
  const auto car = under_conditions(make_task("driving", {.camera = "8x8"}), conditions).make();
  Random random(0, episode);
  car->reset(random);
  TeachersDrive drive{.first_view = car->observation()};
  for (Environment::StepResult outcome; !outcome.terminated;) {
    const double offset = car->state()[2];
    outcome = car->step(car->demonstration());
    drive.share += outcome.reward;
    drive.sharpest = std::max(drive.sharpest, std::abs(car->state()[5]));
    drive.jolts += std::abs(car->state()[2] - offset) > 0.3 ? 1 : 0;
  }
  return drive;
}

TEST(Driving, EachConditionChangesItsOwnPartAndCanBeDriven) {
  double pushed_share = 0;
  double sharpest = 0;
  for (std::uint64_t episode = 0; episode < 10; ++episode) {
    const TeachersDrive plain = drive_under({}, episode);
    EXPECT_EQ(plain.jolts, 0);
    for (const char* look : {"light", "texture"}) {
      const TeachersDrive drive = drive_under({look}, episode);
      EXPECT_NE(drive.first_view, plain.first_view);
      EXPECT_EQ(drive.sharpest, plain.sharpest);
    }
    const TeachersDrive bent = drive_under({"bends"}, episode);
    EXPECT_EQ(bent.share, 1);
    sharpest = std::max(sharpest, bent.sharpest);
    const TeachersDrive pushed = drive_under({"pushes"}, episode);
    EXPECT_EQ(pushed.first_view, plain.first_view);
    EXPECT_TRUE(pushed.jolts == 7 || pushed.share < 1);
    pushed_share += pushed.share / 10;
  }
  EXPECT_GT(sharpest, 1.5 * Road::kSharpest);
  EXPECT_GT(pushed_share, 0.9);
}

TEST(Driving, TheCameraShowsTheLineWhereAPinholePutsIt) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Random random(seed);
    const Road road(random);
    Scenery scenery(random);
    scenery.roughness = scenery.shade = 0;
    scenery.asphalt = scenery.verge = {0, 0, 0};
    const Pose car{road.pose(30).global({0, 0.4}), road.pose(30).heading - 0.06};
    const std::vector<double> image = render_view(road, scenery, car, 30, {100, 160});
    // The camera is 2 m up with a focal length of 100 pixels, and the horizon lies under row 19.
    const auto red_at = [&](double distance, double offset) {
      const auto [ahead, left] = car.local(road.pose(distance).global({0, offset}));
      const auto row = static_cast<std::size_t>(20 + 200 / ahead);
      return image.at((row * 160 + static_cast<std::size_t>(80 - 100 * left / ahead)) * 3);
    };
    for (const double distance : {34.0, 35.0, 37.0}) {
      EXPECT_GT(red_at(distance, -1.8), -0.5);
      EXPECT_LT(std::max(red_at(distance, -1.4), red_at(distance, -2.2)), -0.9);
    }
    EXPECT_GT(red_at(36, 1.8), -0.5);
    EXPECT_LT(red_at(39, 1.8), -0.9);
  }
}

}  // namespace
}  // namespace lpcheck::test
