#include "solver/network/claim.hpp"

#include <gmock/gmock.h>

#include "lib/policy/cells.hpp"
#include "lib/search/case_search.hpp"
#include "lib/support/parallel.hpp"
#include "solver/network/network_encoding.hpp"
#include "solver/z3/solver.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

using Kinds = RandomNetwork::Layers;

ClaimAnswer decided(const Network& network, const StateBox& box, const Formula& premise, const Formula& conclusion,
                    double seconds = 600, const Trace* trace = nullptr, const ClaimGoal& goal = {}) {
  const NetworkProblem problem{network, box, constant(true)};
  const Question claim{premise, conclusion};
  if (trace == nullptr) return decide_claim(problem, claim, nullptr, goal, Deadline(seconds));
  const Tallies recorded = tally_claims(*trace, {box.names(), {computed_claim(problem, claim)}, &network});
  return decide_claim(problem, claim, recorded.claims.data(), goal, Deadline(seconds));
}

/// Some sides are a single number.
StateBox box_with_flat_sides(const RandomNetwork& made) {
  const StateBox whole = box_of_halfwidth(made.network.graph.inputs(), pick(1, 20));
  Box box = whole.exact();
  for (const std::string& name : whole.names()) {
    if (chance(15)) box.intersect(name, Interval::where(Relation::kEqual, Rational(pick(-1, 1)) / 10));
  }
  return {whole.names(), box};
}

/// A few comparisons, whose levels are near the extremes that a handful of samples show, so that some can be met and
/// some cannot.
Formula random_condition(const RandomNetwork& made, const StateBox& box, Random& random, int depth = 2) {
  if (depth > 0 && chance(60)) {
    std::vector<Formula> parts{random_condition(made, box, random, depth - 1),
                               random_condition(made, box, random, depth - 1)};
    return chance(65) ? conjunction(std::move(parts)) : disjunction(std::move(parts));
  }
  const int sign = one_of({1, -1});
  const int of_z = pick(-1, 1);
  const int of_state = chance(25) ? 1 : 0;
  double greatest = -kInfinity;
  for (int sample = pick(1, 30); sample > 0; --sample) {
    const std::vector<double> state = state_in(box.enclosure(), random);
    const std::vector<double> outputs = made.at(state);
    greatest = std::max(greatest, sign * outputs.front() + of_z * outputs.back() / 3 + of_state * state.front());
  }
  Linear sum = Linear::of("y").times(sign);
  sum.add(Linear::of("z"), Rational(of_z) / 3);
  sum.add(Linear::of("x0"), of_state);
  const Rational level = Rational::of_binary(greatest + std::abs(greatest) * random.uniform(-0.02, 0.1));
  return comparison({sum, one_of({Relation::kGreater, Relation::kGreaterEqual}), Linear::of(level)});
}

/// By the bounds alone, without the help that a search has from Z3.
bool is_ruled_out_by_bounds(const Network& network, const StateBox& box, const Formula& formula) {
  const Cases cases = Cases::of(network, box.enclosure(), formula).value();
  CaseSearch search(network.graph, cases, box.enclosure(), {}, Deadline::never());
  while (!search.exhausted() && search.boxes() < 150 && search.take_states().empty()) search.refine(Deadline::never());
  return search.nowhere();
}

TEST(CaseSearch, AgreesWithTheExactEncoding) {
  int satisfiable = 0;
  int unsatisfiable = 0;
  int ruled_out = 0;
  for_all(80, [&] {
    Random random = drawn_random();
    const RandomNetwork made(random, one_of({Kinds::kPiecewiseLinear, Kinds::kRelu}),
                             {.widest = 3, .decades = chance(30) ? 5.0 : 0});
    const StateBox box = box_with_flat_sides(made);
    const Formula sought = random_condition(made, box, random);
    const std::optional<Formula> encoded = encode_network(made.network, box, sought);
    if (!encoded) return;
    const bool exists = Solver().check(*encoded) == Verdict::kSat;
    const bool is_ruled_out = is_ruled_out_by_bounds(made.network, box, sought);
    ASSERT_FALSE(exists && is_ruled_out);
    ++(exists ? satisfiable : unsatisfiable);
    ruled_out += is_ruled_out ? 1 : 0;
  });
  EXPECT_GT(std::min(satisfiable, unsatisfiable), 15);
  EXPECT_GT(ruled_out, 0.85 * unsatisfiable);
}

TEST(CaseSearch, RulesOutNothingThatDenseSamplingFinds) {
  int ruled_out = 0;
  for_all(150, [&] {
    Random random = drawn_random();
    const RandomNetwork made(random, Kinds::kAny, {.widest = 12, .decades = chance(30) ? 1.0 : 0});
    const StateBox box = box_with_flat_sides(made);
    const Formula sought = random_condition(made, box, random);
    if (!is_ruled_out_by_bounds(made.network, box, sought)) return;
    ++ruled_out;
    for (int sample = 0; sample < 150; ++sample) {
      const std::vector<double> state = state_in(box.enclosure(), random);
      const std::vector<double> outputs = made.at(state);
      ASSERT_FALSE(holds(sought, {{"y", Rational::of_binary(outputs.front())},
                                  {"z", Rational::of_binary(outputs.back())},
                                  {"x0", Rational::of_binary(state.front())}}));
    }
  });
  EXPECT_GT(ruled_out, 40);
}

/// y = relu(x0) + relu(x1) - relu(x0 + x1), which is 0 wherever the two have one sign, and 1 at (1, -1).
Network kinked() {
  Network network{Graph(2), {{"x0", 0}, {"x1", 1}}};
  const Signal x{&network.graph, Graph::kInputNode};
  const Signal y = x(Operator::kRelu).scatter({0, 0}, 1) - x.scatter({0, 0}, 1)(Operator::kRelu);
  network.names["y"] = network.graph.value_of({y.node});
  return network;
}

TEST(Claims, ThatAreExactlyTightGoByTheirStrictness) {
  const auto outcome = [](Relation relation, const Rational& level) {
    return decided(kinked(), box_of_halfwidth(2, 10), constant(true), comparison("y", relation, level)).outcome;
  };
  EXPECT_EQ(outcome(Relation::kLessEqual, 1), QueryOutcome::kProved);
  EXPECT_EQ(outcome(Relation::kLess, 1), QueryOutcome::kRefuted);
  EXPECT_EQ(outcome(Relation::kGreaterEqual, 0), QueryOutcome::kProved);
  EXPECT_EQ(outcome(Relation::kGreater, 0), QueryOutcome::kRefuted);
  EXPECT_EQ(outcome(Relation::kLessEqual, 1 - Rational::power_of_ten(-30)), QueryOutcome::kRefuted);
}

TEST(Claims, AWitnessIsClearOfTheEdges) {
  const ClaimAnswer answer = decided(kinked(), box_of_halfwidth(2, 10), constant(true),
                                     comparison("y", Relation::kLessEqual, Rational(1) / 5));
  ASSERT_EQ(answer.outcome, QueryOutcome::kRefuted);
  EXPECT_GT(answer.outputs.front().front().second, 0.4);
  for (const auto& [name, value] : answer.witnesses.front()) EXPECT_LT(value.abs(), 1) << name;
}

TEST(Claims, TheViolatedVolumeIsAShareOfThePremise) {
  // y > 1/2 in a square of side 1/2, within the half of the box where x0 >= 0.
  const ClaimAnswer answer =
      decided(kinked(), box_of_halfwidth(2, 10), comparison("x0", Relation::kGreaterEqual, 0),
              comparison("y", Relation::kLessEqual, Rational(1) / 2), 600, nullptr, {.gap = 1e-4});
  const Enclosure share = answer.violated_volume.value();
  EXPECT_TRUE(share.low <= 0.125 && 0.125 <= share.high && share.width() <= 1e-4);
}

TEST(Claims, TheVolumeOfAChoiceIsMeasuredByItsScores) {
  Network network{Graph(2), {{"x0", 0}, {"x1", 1}}};
  const Signal x{&network.graph, Graph::kInputNode};
  network.names["a0"] =
      network.graph.value_of({(x.slice(0, 1) * 3.0).then(x.slice(1, 1) + 1.0)(Operator::kArgMax).node});
  const Enclosure share = decided(network, box_of_halfwidth(2, 10), constant(true),
                                  comparison("a0", Relation::kEqual, 1), 600, nullptr, {.gap = 1e-9})
                              .violated_volume.value();
  EXPECT_TRUE(share.low <= 1.0 / 3 && 1.0 / 3 <= share.high && share.width() <= 1e-9);
}

TEST(Claims, AboutAChoiceGoByTheScores) {
  Network network{Graph(2), {{"x0", 0}, {"x1", 1}}};
  const Signal x{&network.graph, Graph::kInputNode};
  network.names["a0"] = network.graph.value_of({x.then(x.slice(0, 1) * 0.0)(Operator::kArgMax).node});
  const auto is_ruled_out = [&](const Formula& states, Relation relation, int choice) {
    return is_ruled_out_by_bounds(network, box_of_halfwidth(2, 10),
                                  conjunction({states, comparison("a0", relation, choice)}));
  };
  Linear lead = Linear::of("x1");
  lead.add(Linear::of("x0"), -1);
  const Formula second_leads = comparison({lead, Relation::kGreaterEqual, Linear::of(Rational(1) / 1000)});
  EXPECT_TRUE(is_ruled_out(second_leads, Relation::kEqual, 0));
  EXPECT_FALSE(is_ruled_out(second_leads, Relation::kNotEqual, 1));
  EXPECT_TRUE(is_ruled_out(constant(true), Relation::kGreater, 2));
}

/// y is a layer less a copy of itself. That is always 0, but bounds see it only in small boxes.
Network wide_and_flat(std::size_t states) {
  Network network{Graph(states)};
  Random random(3);
  const CellBuilder::Dense dense = CellBuilder(network.graph, random).dense("", states, 12, 1, 1);
  const Signal x{&network.graph, Graph::kInputNode};
  const Signal y = (dense(x)(Operator::kTanh) - dense(x)(Operator::kTanh)).scatter(std::vector<std::uint32_t>(12), 1);
  network.names["y"] = network.graph.value_of({y.node});
  for (ValueId id = 0; id < states; ++id) network.names["x" + std::to_string(id)] = id;
  return network;
}

TEST(Claims, AnUnknownIsStillProvedNearRecordedStates) {
  const StateBox box = box_of_halfwidth(24, 20);
  const std::vector<std::vector<double>> columns(24, {-1, 1});
  const Trace trace({std::make_shared<MemoryTable>("log", box.names(), columns)}, false);
  const Formula claim = comparison("y", Relation::kLess, Rational(1) / 10);
  ClaimAnswer answer;
  // The local proof gets a share of the time, which a slow or busy machine may need more of.
  for (int seconds = 4; !answer.local && seconds <= 64; seconds *= 4)
    answer = decided(wide_and_flat(24), box, constant(true), claim, seconds, &trace);
  ASSERT_EQ(answer.outcome, QueryOutcome::kUnknown);
  EXPECT_LT(answer.partial.value().proved_share, 0.5);
  EXPECT_FALSE(answer.partial.value().open_boxes.empty());
  const LocalProof local = answer.local.value();
  EXPECT_EQ(std::pair(local.recorded, local.centres), std::pair(std::uint64_t{2}, std::size_t{2}));
  EXPECT_TRUE(local.least_radius > 0.001 && local.median_radius < 1);
}

/// Its layers range so widely over the box that their closest bounds are level, and show no side to halve.
TEST(Claims, AFarCornerOfALargeBoxIsFoundByGradients) {
  constexpr std::size_t kStates = 40;
  Network network{Graph(kStates)};
  const Signal x{&network.graph, Graph::kInputNode};
  const Signal mean = (x * 500.0)(Operator::kSilu).scatter(std::vector<std::uint32_t>(kStates), 1) / (500.0 * kStates);
  network.names["y"] = network.graph.value_of({((mean - 0.8) * 3.0)(Operator::kTanh).node});
  const StateBox whole = box_of_halfwidth(kStates, 10);
  Box open_box = whole.exact();
  for (ValueId id = 0; id < kStates; ++id) {
    network.names[whole.names()[id]] = id;
    open_box.intersect(whole.names()[id], Interval::where(Relation::kLess, Rational(29) / 30));
  }
  const StateBox box(whole.names(), open_box);
  const ValueId y = network.names["y"];
  Bounder bounder(network.graph, {&y, 1});
  bounder.set_whole(box.enclosure());
  bounder.bound(box.enclosure());
  EXPECT_TRUE(bounder.side_to_split(std::array{Objective{std::array{Weighted{y}}}}, box.enclosure()));
  EXPECT_EQ(decided(network, box, constant(true), comparison("y", Relation::kLess, 0)).outcome, QueryOutcome::kRefuted);
}

TEST(Claims, TheWorstRecordedStepIsTheWitness) {
  const StateBox box = box_of_halfwidth(2, 10);
  const std::vector<std::vector<double>> columns{{0.3, 0.9, 0.5, 0.1}, {-0.3, -0.8, -0.5, 0.1}};
  const Trace trace({std::make_shared<MemoryTable>("log", box.names(), columns)}, false);
  const ClaimAnswer answer =
      decided(kinked(), box, constant(true), comparison("y", Relation::kLess, Rational(1) / 5), 600, &trace);
  EXPECT_EQ(answer.witnesses.at(0).at("x0"), Rational(9) / 10);
  EXPECT_EQ(answer.recorded_at.size(), 1);
}

TEST(CaseSearch, TakesTheSameStepsOnAnyThreads) {
  const Network network = wide_and_flat(3);
  const StateBox box = box_of_halfwidth(3, 20);
  const Cases cases = Cases::of(network, box.enclosure(), comparison("y", Relation::kGreater, Rational(1) / 2)).value();
  const auto boxes_on = [&](std::size_t threads) {
    const ThreadLimit limit(threads);
    CaseSearch search(network.graph, cases, box.enclosure(), {}, Deadline::never());
    while (!search.exhausted()) search.refine(Deadline::never());
    EXPECT_TRUE(search.nowhere());
    return search.boxes();
  };
  EXPECT_THAT(boxes_on(1), testing::AllOf(testing::Gt(300), testing::Eq(boxes_on(2))));
}

}  // namespace
}  // namespace lpcheck::test
