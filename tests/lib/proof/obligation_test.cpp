#include "lib/proof/obligation.hpp"

#include <gmock/gmock.h>

#include "lib/search/proof_search.hpp"
#include "lib/support/error.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

using Outcome = proof::CheckResult::Outcome;
using Kinds = RandomNetwork::Layers;

Formula y_above(double level) { return comparison("y", Relation::kGreater, Rational::of_binary(level)); }

Outcome checked(const Network& network, const StateBox& box, const Formula& violation, const proof::Tree& tree) {
  return proof::Obligation(network, box.names(), box.exact(), violation).check(tree, Deadline::never()).outcome;
}

std::optional<proof::Tree> proof_of(const Network& network, const StateBox& box, const Formula& violation) {
  return find_proof(network.graph, {network, box.names(), box.exact(), violation}, Deadline(600));
}

TEST(ProofArithmetic, IsTheNearestDoubleAboveTheExactResult) {
  for_all(500, [] {
    Random random = drawn_random();
    const auto number = [&] {
      return chance(30) ? pick(-4, 4) / 2.0 : std::ldexp(random.uniform(-1, 1), pick(-70, 70));
    };
    const double a = number();
    const double b = number();
    EXPECT_EQ(proof::sum_up(a, b), enclose(Rational::of_binary(a) + Rational::of_binary(b)).high);
    EXPECT_EQ(proof::product_up(a, b), enclose(Rational::of_binary(a) * Rational::of_binary(b)).high);
  });
  EXPECT_GT(proof::product_up(1e-200, 1e-200), 0);
}

TEST(ProofFunctions, StayBelowEveryLineThatClearsTheirKnots) {
  using enum Operator;
  for_all(300, [] {
    Random random = drawn_random();
    const Operator op = one_of({kTanh, kSigmoid, kSoftplus, kSilu, kElu, kSin, kCos, kRelu, kAbs});
    const double from = random.uniform(-8, 8);
    const proof::Range range{from, from + std::pow(10, random.uniform(-3, 2))};
    std::vector<proof::Knot> knots;
    const proof::Function function = proof::Function::of(op, {}).value();
    function.knots_over(range, knots);
    const double sign = one_of({1.0, -1.0});
    const double slope = chance(50) ? proof::closest_slope(knots, sign) : random.uniform(-1, 1);
    const double offset = proof::offset_above(knots, sign, slope);
    const Activation activation = operator_info(op).activation();
    for (int sample = 0; sample < 200; ++sample) {
      const double x = random.uniform(range.low, range.high);
      ASSERT_LE(sign * activation.image(Enclosure::at(x)).middle(), slope * x + offset + 1e-13);
    }
  });
}

/// Whatever multipliers and slopes it is given, a closure of a case that a sample meets must not be confirmed.
TEST(ProofChecker, ConfirmsNothingThatASampleContradicts) {
  int confirmed_higher = 0;
  for_all(200, [&] {
    Random random = drawn_random();
    const RandomNetwork made(random, one_of({Kinds::kPiecewiseLinear, Kinds::kRelu}),
                             {.decades = chance(30) ? 5.0 : 0});
    const StateBox whole = box_of_halfwidth(made.network.graph.inputs(), 20);
    Box box;
    for (const std::string& name : whole.names()) {
      const Rational low = Rational(pick(-20, 20)) / 8;
      box.intersect(name, {Bound{low}, Bound{low + Rational(pick(0, 8)) / one_of({8, 1024})}});
    }
    const StateBox part(whole.names(), box);
    double greatest = -kInfinity;
    for (int sample = 0; sample < 100; ++sample)
      greatest = std::max(greatest, made.at(state_in(part.enclosure(), random)).front());
    proof::Closure closure{0, {{0, random.uniform(0.01, 1)}}};
    try {
      const proof::Obligation obligation(made.network, part.names(), box, y_above(greatest));
      for (std::uint32_t i = 0; i < obligation.equations().activations().size(); ++i) {
        if (chance(10)) closure.slopes.emplace_back(i, random.uniform(-0.5, 1.5));
      }
    } catch (const InputError&) {
      return;  // a selection or a comparison
    }
    const auto is_confirmed = [&](double excess) {
      const Formula violation = y_above(greatest + excess * (std::abs(greatest) + 1e-3));
      return checked(made.network, part, violation, {{{closure}}}) == Outcome::kAccepted;
    };
    ASSERT_FALSE(is_confirmed(-1e-7));
    confirmed_higher += is_confirmed(0.1) ? 1 : 0;
  });
  EXPECT_GT(confirmed_higher, 60);
}

/// y = relu(x0) + relu(x1) - relu(x0 + x1), which is at least 0, and at most 1 in the box; c is y within [0.25, 0.5].
Network folded() {
  Network network{Graph(2), {{"x0", 0}, {"x1", 1}}};
  const Signal x{&network.graph, Graph::kInputNode};
  const Signal y = x(Operator::kRelu).scatter({0, 0}, 1) - x.scatter({0, 0}, 1)(Operator::kRelu);
  network.names["y"] = network.graph.value_of({y.node});
  network.names["c"] = network.graph.value_of({y.clamped(0.25, 0.5).node});
  network.names["a0"] = network.graph.value_of({y.then(y * 0.0 - 0.1).then(y * 0.0 + 0.5)(Operator::kArgMax).node});
  network.names["p"] = network.graph.value_of({(y * x.slice(0, 1)).node});
  return network;
}

TEST(ProofChecker, AcceptsAProofAndRejectsEveryDamageToIt) {
  const Network network = folded();
  const StateBox box = box_of_halfwidth(2, 10);
  const Formula violation = disjunction({y_above(1.01), comparison("y", Relation::kLess, Rational(-1) / 100)});
  const proof::Tree tree = proof_of(network, box, violation).value();
  ASSERT_GT(tree.size(), 2);
  EXPECT_EQ(checked(network, box, violation, tree), Outcome::kAccepted);
  EXPECT_EQ(checked(network, box, disjunction({y_above(0.99), violation.operands[1]}), tree), Outcome::kRejected);
  EXPECT_EQ(checked(network, box_of_halfwidth(2, 11), violation, tree), Outcome::kRejected);
  EXPECT_EQ(checked(network, box, violation, {}), Outcome::kRejected);

  const std::vector<std::function<bool(proof::Tree&, std::size_t)>> damages{
      [](proof::Tree& all, std::size_t at) { return all.erase(all.begin() + static_cast<int>(at)), true; },
      [](proof::Tree& all, std::size_t at) { return all.push_back(all[at]), true; },
      [](proof::Tree& all, std::size_t at) { return !std::exchange(all[at].closures, {}).empty(); },
      [](proof::Tree& all, std::size_t at) { return all[at].split && (all[at].split->at = 5) > 0; },
      [](proof::Tree& all, std::size_t at) { return all[at].split && (all[at].split->side = 2) > 0; },
      [](proof::Tree& all, std::size_t at) {
        return !all[at].closures.empty() && (all[at].closures[0].multipliers[0].second *= -1) < 0;
      }};
  for (const auto& damage : damages) {
    for (std::size_t at = 0; at < tree.size(); ++at) {
      proof::Tree damaged = tree;
      if (!damage(damaged, at)) continue;
      EXPECT_EQ(checked(network, box, violation, damaged), Outcome::kRejected);
    }
  }
}

TEST(ProofChecker, GoesByStrictnessWhereAClampJustMeetsTheBound) {
  const auto violation = [](Relation relation) { return comparison("c", relation, Rational(1) / 2); };
  const proof::Tree tree = proof_of(folded(), box_of_halfwidth(2, 10), violation(Relation::kGreater)).value();
  EXPECT_EQ(checked(folded(), box_of_halfwidth(2, 10), violation(Relation::kGreater), tree), Outcome::kAccepted);
  EXPECT_EQ(checked(folded(), box_of_halfwidth(2, 10), violation(Relation::kGreaterEqual), tree), Outcome::kRejected);
}

TEST(ProofChecker, FollowsAChoiceToItsScores) {
  const StateBox box = box_of_halfwidth(2, 10);
  const auto chosen = [](int position) { return comparison("a0", Relation::kEqual, position); };
  const proof::Tree tree = proof_of(folded(), box, chosen(1)).value();
  EXPECT_EQ(checked(folded(), box, chosen(1), tree), Outcome::kAccepted);
  EXPECT_EQ(checked(folded(), box, chosen(0), tree), Outcome::kRejected);
  EXPECT_EQ(checked(folded(), box, chosen(2), tree), Outcome::kRejected);
}

TEST(ProofChecker, NamesAnOperatorThatItDoesNotKnow) {
  EXPECT_THAT([] { checked(folded(), box_of_halfwidth(2, 10), comparison("p", Relation::kGreater, 9), {}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("operator mul")));
}

}  // namespace
}  // namespace lpcheck::test
