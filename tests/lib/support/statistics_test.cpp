#include "lib/support/statistics.hpp"

#include <gmock/gmock.h>

#include <numeric>

namespace lpcheck {
namespace {

// The numbers from 1 to n have a variance of (n² - 1) / 12. A sum of squares would lose it beside so large an offset.
TEST(Moments, AreThoseOfTheClosedFormFarFromZero) {
  constexpr double kOffset = 1e9;
  for (std::size_t count = 1; count <= 11; ++count) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), kOffset + 1);
    RunningMoments running;
    for (const double value : values) running.add(value);
    const auto n = static_cast<double>(count);
    for (const double centre : {Moments::of(values).mean, running.mean, median_of(values).value_or(0)})
      EXPECT_DOUBLE_EQ(centre, kOffset + (n + 1) / 2);
    for (const double deviation : {Moments::of(values).deviation(), running.deviation()})
      EXPECT_DOUBLE_EQ(deviation, std::sqrt((n * n - 1) / 12));
  }
}

TEST(Moments, OfEqualValuesHaveNoVariance) { EXPECT_EQ(Moments::of(std::vector(37, 0.1)).variance, 0); }

}  // namespace
}  // namespace lpcheck
