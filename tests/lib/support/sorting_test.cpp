#include "lib/support/sorting.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "lib/support/random.hpp"

namespace lpcheck {
namespace {

TEST(AscendingOrder, IsThatOfAStableSort) {
  Random random(0);
  for (const std::size_t count : {0, 1, 2, 23, 5000}) {
    std::vector<double> values(count);
    for (double& value : values) value = static_cast<double>(random.below(50)) - 25;
    std::vector<std::size_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, {}, [&](std::size_t i) { return values[i]; });
    EXPECT_EQ(ascending_order(values), expected);
  }
}

}  // namespace
}  // namespace lpcheck
