#include "lib/support/spacing.hpp"

#include <gmock/gmock.h>

namespace lpcheck {
namespace {

TEST(ThinnedStream, HoldsEveryMultipleOfItsStride) {
  ThinnedStream<std::string> stream(8);
  for (std::size_t seen = 0; seen < 100; ++seen) {
    stream.sample([&] { return std::to_string(seen); });
    std::vector<std::string> expected;
    for (std::size_t kept = 0; kept <= seen; kept += stream.stride()) expected.push_back(std::to_string(kept));
    ASSERT_EQ(stream.items(), expected);
    ASSERT_LE(expected.size(), 8U);
  }
  EXPECT_EQ(stream.stride(), 16U);
}

}  // namespace
}  // namespace lpcheck
