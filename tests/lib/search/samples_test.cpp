#include "lib/search/samples.hpp"

#include <gmock/gmock.h>

#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

TEST(Samples, SatisfyWhatTheExactEvaluatorSays) {
  Network network{Graph(2), {{"x0", 0}, {"x1", 1}}};
  // Half of its values are exactly 0, which tells the strict relations from the others.
  network.names["z"] = network.graph.value_of({network.graph.apply(Operator::kRelu, Graph::kInputNode)});
  const Samples samples(network, box_of_halfwidth(2, 10), FormulaEvent(network, constant(true)), Deadline::never());
  using enum Relation;
  for (const Relation relation : {kLess, kLessEqual, kGreater, kGreaterEqual, kEqual, kNotEqual}) {
    const Formula sloped = comparison({Linear::of("x1").times(-3), relation, Linear::of("x0")});
    const Formula on_level = comparison("z", relation, 0);
    for (const Formula& formula :
         {on_level, conjunction({sloped, on_level}), disjunction({sloped, negation(on_level)})}) {
      const Bits found = samples.satisfying(formula);
      for (std::size_t sample = 0; sample < 50; ++sample) {
        const Rational x0 = Rational::of_binary(samples.state(sample)[0].low);
        const Rational x1 = Rational::of_binary(samples.state(sample)[1].low);
        ASSERT_EQ(found.test(sample), holds(formula, {{"x0", x0}, {"x1", x1}, {"z", std::max(x0, Rational(0))}}));
      }
    }
  }
}

}  // namespace
}  // namespace lpcheck::test
