#include "lib/support/text.hpp"

#include <gmock/gmock.h>

namespace lpcheck::test {
namespace {

TEST(Text, WidthIsInTerminalColumns) {
  EXPECT_EQ(display_width("θ_dot"), 5U);
  EXPECT_EQ(display_width("角度x"), 5U);
  EXPECT_EQ(display_width("x\u0307"), 1U);
}

TEST(Text, MalformedUtf8IsNoticedAndEscaped) {
  for (const char* bad : {"\x80", "\xC0\xAF", "\xE2\x82", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_FALSE(is_utf8(bad));
  EXPECT_TRUE(is_utf8("é角😀"));
  EXPECT_EQ(printable("é\xE9\x1B"), "é\\u00e9\\u001b");
}

TEST(Text, ListsAreSplitAndTrimmedOfEveryKindOfSpace) {
  EXPECT_THAT(split_list(" a b,\u00A0à\u3000 ,,😀\t"), testing::ElementsAre("a b", "à", "", "😀"));
  EXPECT_THAT(split_list(""), testing::ElementsAre(""));
}

}  // namespace
}  // namespace lpcheck::test
