#include "lib/bounds/polytope.hpp"

#include <gmock/gmock.h>

#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

HalfSpace below(Plane plane, double level = 0) { return {std::make_shared<const Plane>(std::move(plane)), level}; }

double share_within(const std::vector<HalfSpace>& half_spaces, const IntervalBox& box) {
  Polytope polytope(box, half_spaces.size());
  for (const HalfSpace& half_space : half_spaces) polytope.cut(half_space);
  return polytope.share();
}

TEST(Polytopes, TheOrderedCornerOfACubeIsOneOverAFactorial) {
  double exact = 1;
  for (std::size_t sides = 2; sides <= 5; ++sides) {
    exact /= static_cast<double>(sides);
    std::vector<HalfSpace> ordered;
    for (std::size_t i = 0; i + 1 < sides; ++i) {
      // With every other side mirrored, these put the sides in order. Each cut passes through corners of the cube.
      Plane step{std::vector<double>(sides), 0};
      step.slopes[i] = i % 2 == 0 ? 1 : -1;
      step.slopes[i + 1] = step.slopes[i];
      ordered.push_back(below(step));
    }
    const double share = share_within(ordered, IntervalBox(sides, {-1, 1}));
    EXPECT_LE(share, exact);
    EXPECT_NEAR(share, exact, 1e-9);
  }
}

TEST(Polytopes, CellsFillTheBoxAndAgreeWithSampling) {
  for_all(100, [] {
    constexpr int kSamples = 4000;
    Random random = drawn_random();
    IntervalBox box(static_cast<std::size_t>(pick(1, 5)));
    for (Enclosure& side : box) side = {pick(-4, 0) / 4.0, pick(1, 4) / 4.0};
    if (box.size() > 1 && chance(20)) box.back() = Enclosure::at(0.3);
    std::vector<Plane> planes(static_cast<std::size_t>(pick(1, 6)));
    for (Plane& plane : planes) {
      plane.offset = random.uniform(-0.5, 0.5);
      for (std::size_t i = 0; i < box.size(); ++i) plane.slopes.push_back(pick(-4, 4) / 4.0);
    }

    std::vector<int> counts(1U << planes.size());
    for (int sample = 0; sample < kSamples; ++sample) {
      IntervalBox state;
      for (const Enclosure side : box) state.push_back(Enclosure::at(random.uniform(side.low, side.high)));
      unsigned cell = 0;
      for (std::size_t p = 0; p < planes.size(); ++p) cell |= planes[p].peak(state) > 0 ? 1U << p : 0;
      ++counts[cell];
    }
    double total = 0;
    for (unsigned cell = 0; cell < counts.size(); ++cell) {
      std::vector<HalfSpace> faces;
      for (std::size_t p = 0; p < planes.size(); ++p) {
        Plane face = planes[p];
        const double sign = (cell >> p & 1U) != 0 ? -1 : 1;
        face.offset *= sign;
        for (double& slope : face.slopes) slope *= sign;
        faces.push_back(below(face));
      }
      total += share_within(faces, box);
      EXPECT_NEAR(share_within(faces, box), counts[cell] / double{kSamples}, 0.04);
    }
    // The bound on rounding grows with each cut that a vertex comes of.
    EXPECT_TRUE(total <= 1 && total > 1 - (planes.size() <= 3 ? 1e-6 : 1e-3)) << total;
  });
}

}  // namespace
}  // namespace lpcheck::test
