#include "lib/search/clipping.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "lib/search/partial/coverage.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

TEST(Clipping, KeepsEveryStateThatMeetsTheConditions) {
  for_all(500, [] {
    Random random = drawn_random();
    const IntervalBox box{random_side(random), random_side(random), random_side(random)};
    const std::vector<double> state = state_in(box, random);
    std::vector<Plane> planes(static_cast<std::size_t>(pick(1, 4)));
    std::vector<PlaneConstraint> conditions;
    for (Plane& plane : planes) {
      plane = {{random.normal(), random.normal() * 1e6, chance(30) ? 0 : random.normal()}, random.normal()};
      Rational height = Rational::of_binary(plane.offset);
      for (std::size_t i = 0; i < state.size(); ++i)
        height = height + Rational::of_binary(plane.slopes[i]) * Rational::of_binary(state[i]);
      conditions.push_back({&plane, enclose(height).low});
    }
    IntervalBox clipped = box;
    ASSERT_TRUE(clip(conditions, clipped));
    for (std::size_t i = 0; i < state.size(); ++i)
      ASSERT_TRUE(clipped[i].low <= state[i] && state[i] <= clipped[i].high);
  });
}

TEST(Clipping, CutsToTheCornerThatIsLeft) {
  const Plane sum{{1, -2}, 0};
  IntervalBox box{{0, 1}, {0, 1}};
  ASSERT_TRUE(clip(std::array{PlaneConstraint{&sum, 0.5}}, box));
  EXPECT_NEAR(box[0].low, 0.5, 1e-12);
  EXPECT_NEAR(box[1].high, 0.25, 1e-12);
  EXPECT_FALSE(clip(std::array{PlaneConstraint{&sum, 1.001}}, box));
}

TEST(Clipping, MixesPlanesThatNeverBothReachTheirLevels) {
  const Plane rising{{1, 1}, 0};
  const Plane falling{{-3, -3}, 0};
  EXPECT_THAT(
      lowest_mix(std::array{PlaneConstraint{&rising, 0.1, 4}, PlaneConstraint{&falling, 0, 12}}, {{-1, 1}, {-1, 1}}),
      testing::Pointwise(testing::DoubleNear(1e-9), {0.75, 0.25}));
}

TEST(Coverage, TellsTwoClustersApart) {
  const StateBox box = box_of_halfwidth(2, 10);
  const std::vector<IntervalBox> parts{{{-1, -0.5}, {0, 1}}, {{0.75, 1}, {-1, 0}}, {{-0.5, 0}, {0, 1}}};
  EXPECT_THAT(share_outside(box, parts), testing::AllOf(testing::Le(0.6875), testing::Gt(0.6875 - 1e-12)));
  const std::vector<IntervalBox> covering = covering_boxes(box, parts, 4);
  ASSERT_EQ(covering.size(), 2);
  EXPECT_EQ(std::tuple(covering[0][0].low, covering[0][0].high, covering[1][0].low), std::tuple(-1.0, 0.0, 0.75));
}

}  // namespace
}  // namespace lpcheck::test
