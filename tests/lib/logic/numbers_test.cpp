#include <gmock/gmock.h>

#include <cstdlib>

#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/error.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

Rational number(const std::string& text) { return Rational::parse(text).value(); }

TEST(Rational, ReadsExactlyWhatIsWritten) {
  EXPECT_EQ(number("1.5e3").to_fraction(), "1500/1");
  EXPECT_EQ(number("4e-07").to_fraction(), "1/2500000");
  EXPECT_EQ(number("-0.00").to_fraction(), "0/1");
  EXPECT_EQ(number("010").to_fraction(), "10/1");
  EXPECT_EQ(number("0.089").to_fraction(), "89/1000");
  EXPECT_EQ(number("-6/8").to_string(), "-0.75");
  EXPECT_EQ(number("0.1") + number("0.2"), number("0.3"));
  EXPECT_LT(number("0.1"), number("0.10000000000000000000000001"));
  for (const char* bad : {"", ".", "1.2.3", "1e", "inf", "1/0", "0x10", "--1"})
    EXPECT_FALSE(Rational::parse(bad)) << bad;
  EXPECT_THROW(Rational::parse("1e99999999999"), InputError);
}

TEST(Rational, RoundsToTheSameDoubleAsTheCLibrary) {
  for_all(2000, [] {
    const std::string text =
        fmt::format("{}.{}{}e{}", pick(-999, 999), pick(0, 999999999), pick(0, 999999999), pick(-330, 310));
    ASSERT_EQ(number(text).to_double(), std::strtod(text.c_str(), nullptr)) << text;
    ASSERT_EQ(number(number(text).to_string()), number(text));
  });
  EXPECT_EQ(number("9007199254740993").to_double(), 9007199254740992.0);
  EXPECT_EQ(number("9007199254740995").to_double(), 9007199254740996.0);
}

TEST(ReadableThresholds, StayDistinctAndInOrder) {
  const Program program =
      parse_program("neuron z {\n0: 1.23441 < x <= 1.23449 and y > 0.49554556 and w < 12345.678\n}", "test.lp");
  EXPECT_EQ(print(ReadableThresholds(program)(program.rule({0, 0}).formula)),
            "1.2344 < x <= 1.2345 and y > 0.496 and w < 12346");
}

}  // namespace
}  // namespace lpcheck::test
