#include "solver/network/network_encoding.hpp"

#include <gmock/gmock.h>

#include "solver/z3/solver.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

/// Whether the encoding over the whole box lets y be near the evaluator's value at one state, and far from it.
std::optional<std::pair<Verdict, Verdict>> near_and_far(RandomNetwork::Layers layers) {
  Random random = drawn_random();
  const RandomNetwork made(random, layers);
  const StateBox box = box_of_halfwidth(made.network.graph.inputs(), 10);
  std::vector<double> state;
  std::vector<Formula> at_state;
  for (const std::string& name : box.names()) {
    state.push_back(random.uniform(-1, 1));
    at_state.push_back(comparison(name, Relation::kEqual, Rational::of_binary(state.back())));
  }
  const double y = made.at(state).front();
  const Formula near =
      Interval{Bound{Rational::of_binary(y - 1e-9)}, Bound{Rational::of_binary(y + 1e-9)}}.to_formula("y");
  const auto with_near = encode_network(made.network, box, conjunction({conjunction(at_state), near}));
  const auto with_far = encode_network(made.network, box, conjunction({conjunction(at_state), negation(near)}));
  if (!with_near || !with_far) return std::nullopt;
  Solver solver;
  return std::pair(solver.check(*with_near), solver.check(*with_far));
}

TEST(NetworkEncoding, AllowsWhatTheEvaluatorGives) {
  int encoded = 0;
  for_all(40, [&] {
    const auto verdicts = near_and_far(RandomNetwork::Layers::kAny);
    if (!verdicts) return;
    ++encoded;
    EXPECT_EQ(verdicts->first, Verdict::kSat);
  });
  EXPECT_GT(encoded, 30);
}

TEST(NetworkEncoding, AllowsNothingElseOfAPiecewiseLinearNetwork) {
  int encoded = 0;
  for_all(40, [&] {
    const auto verdicts = near_and_far(RandomNetwork::Layers::kPiecewiseLinear);
    if (!verdicts) return;
    ++encoded;
    EXPECT_EQ(*verdicts, std::pair(Verdict::kSat, Verdict::kUnsat));
  });
  EXPECT_GT(encoded, 30);
}

}  // namespace
}  // namespace lpcheck::test
