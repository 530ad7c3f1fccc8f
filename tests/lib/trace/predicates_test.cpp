#include "lib/trace/predicates.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "grammar/parser.hpp"
#include "lib/support/random.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

bool satisfies(const std::string& formula, double x, double y = 0) {
  Predicates predicates({"x", "y"});
  const std::size_t root =
      predicates.add(parse_query(formula, parse_program("state x\nstate y", "test.lp"), "test").formula);
  const Bits bits = predicates.evaluate({std::vector(70, x), std::vector(70, y)}, 70)[root];
  EXPECT_EQ(bits.test(0), bits.test(69));
  return bits.test(0);
}

TEST(Predicates, TakeAValueForItsShortestDecimal) {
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

}  // namespace
}  // namespace lpcheck::test
