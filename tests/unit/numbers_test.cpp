#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/error.hpp"
#include "lib/support/random.hpp"
#include "lib/trace/predicates.hpp"
#include "tests/unit/oracle.hpp"
#include "tests/unit/property.hpp"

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

bool satisfies(const std::string& formula, double x, double y = 0) {
  Predicates predicates({"x", "y"});
  const std::size_t root =
      predicates.add(parse_query(formula, program_from("state x\nstate y").program, "test").formula);
  const Bits bits = predicates.evaluate({std::vector(70, x), std::vector(70, y)}, 70)[root];
  EXPECT_EQ(bits.test(0), bits.test(69));
  return bits.test(0);
}

TEST(Predicates, TakeACellForItsShortestDecimal) {
  EXPECT_TRUE(satisfies("x <= 0.1", 0.1));
  EXPECT_TRUE(satisfies("x == 0.1", 0.1));
  EXPECT_FALSE(satisfies("x < 0.1", 0.1));
  EXPECT_FALSE(satisfies("x <= 0.1", std::nextafter(0.1, 1)));
  EXPECT_TRUE(satisfies("x < 0.10000000000000000001", 0.1));
  EXPECT_FALSE(satisfies("x <= 0.09999999999999999999", 0.1));
  EXPECT_TRUE(satisfies("3*x < 1", 1.0 / 3));
  EXPECT_TRUE(satisfies("x >= 0 and x <= 0 and x < 1e-400", -0.0));
  EXPECT_TRUE(satisfies("x < 1e400 and x > -1e400", 1.7e308));
}

TEST(Predicates, DecideCloseLinearCallsExactly) {
  EXPECT_TRUE(satisfies("x + y == 0.3", 0.1, 0.2));
  EXPECT_FALSE(satisfies("x + y > 0.3", 0.1, 0.2));
  EXPECT_TRUE(satisfies("x + y > 1e20", 1e20, 1e-20));
  EXPECT_TRUE(satisfies("10*x + 10*y == 0", 1.7e308, -1.7e308));
  EXPECT_TRUE(satisfies("1e-400*x + 1e-400*y > 0", 2, -1));
}

TEST(Predicates, AgreeWithBruteForce) {
  for_all(300, [] {
    const Sample sample = random_formula(any_shape());
    const int x = pick(-10, 10);
    const int y = pick(-10, 10);
    ASSERT_EQ(satisfies(sample.text, x / 4.0, y / 4.0), sample.truth(x, y)) << sample.text;
  });
}

TEST(Bits, CountAnyRangeAndSumPlanes) {
  for_all(200, [] {
    const auto size = static_cast<std::size_t>(pick(1, 200));
    Random random(static_cast<std::uint64_t>(pick(0, 1000)));
    const std::size_t begin = random.below(size);
    const std::size_t end = begin + random.below(size - begin + 1);
    BitCounts counts;
    std::uint64_t expected = 0;
    for (int layer = 0; layer < 9; ++layer) {
      std::vector<double> values(size);
      for (double& value : values) value = random.uniform();
      for (std::size_t i = begin; i < end; ++i) expected += values[i] > 0.3 ? 1 : 0;
      counts.add(~Bits::within(values, 0, 0.3));
    }
    ASSERT_EQ(counts.sum(begin, end), expected);
  });
}

TEST(ReadableThresholds, StayDistinctAndInOrder) {
  const Program program =
      program_from("neuron z {\n0: 1.23441 < x <= 1.23449 and y > 0.49554556 and w < 12345.678\n}").program;
  EXPECT_EQ(print(ReadableThresholds(program)(program.rule({0, 0}).formula)),
            "1.2344 < x <= 1.2345 and y > 0.496 and w < 12346");
}

}  // namespace
}  // namespace lpcheck::test
