#include "lib/difference/gap_bracket.hpp"

#include <gmock/gmock.h>

#include "lib/bounds/relaxation.hpp"
#include "lib/difference/pair_bounder.hpp"
#include "lib/network/composition.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

/// A network beside a copy whose weights are moved by about `change`, and whose inputs may be rounded to eighths.
NetworkPair beside_altered_copy(const RandomNetwork& original, double change, bool rounds, Random& random) {
  Graph altered = original.network.graph;
  for (std::size_t i = 0; i < altered.weights().size(); ++i) {
    if (altered.is_trainable(i)) altered.weights()[i] += change * random.normal();
  }
  NetworkPair pair{Graph(altered.inputs())};
  const Signal states{&pair.graph, Graph::kInputNode};
  pair.old_action = Subgraph(pair.graph, original.network.graph).apply(states.node)[original.output];
  const Signal inputs = rounds ? (states * 8.0)(Operator::kRound) / 8.0 : states;
  pair.new_action = Subgraph(pair.graph, altered).apply(inputs.node)[original.output];
  pair.discrete = altered.nodes()[original.output].op == Operator::kArgMax;
  return pair;
}

GapGoal after_rounds(int rounds) {
  return {[rounds](Enclosure /*gap*/) mutable { return --rounds < 0; }};
}

TEST(PairBounder, HoldsEveryDifferenceThatTheEvaluatorGives) {
  int bounded = 0;
  for_all(300, [&] {
    Random random = drawn_random();
    const NetworkPair pair = beside_altered_copy(RandomNetwork(random), one_of({1e-7, 1e-3, 0.3}), chance(25), random);
    Branch branch;
    for (std::size_t s = 0; s < pair.graph.inputs(); ++s) branch.box.push_back(random_side(random));
    MergedNetworks networks(pair);
    match_counterparts(networks, branch.box);
    PairBounder bounder(networks);
    ASSERT_TRUE(bounder.bound(branch));
    Tape<double> tape(pair.graph, std::array{pair.old_action, pair.new_action}, 1);
    for (int trial = 0; trial < 20; ++trial) {
      std::ranges::copy(state_in(branch.box, random), tape.values(Graph::kInputNode).begin());
      tape.forward();
      for (std::size_t a = 0; a < pair.actions(); ++a) {
        const Enclosure range =
            difference_of(bounder.form(networks.new_actions[a]), bounder.form(networks.old_actions[a])).range();
        if (!range.is_bounded()) continue;
        ++bounded;
        const double after = tape.values(pair.new_action)[a];
        const double rounding = 1e-12 * (1 + std::abs(after));
        ASSERT_LE(range.low, after - tape.values(pair.old_action)[a] + rounding);
        ASSERT_GE(range.high, after - tape.values(pair.old_action)[a] - rounding);
        ASSERT_NEAR(bounder.range(networks.new_actions[a]).middle(), after,
                    bounder.range(networks.new_actions[a]).width() / 2 + rounding);
      }
    }
  });
  EXPECT_GT(bounded, 5000);
}

TEST(GapBracket, HoldsWhatSamplingFinds) {
  for_all(25, [] {
    Random random = drawn_random();
    const NetworkPair pair = beside_altered_copy(RandomNetwork(random), one_of({1e-3, 0.2}), chance(40), random);
    const StateBox box = box_of_halfwidth(pair.graph.inputs(), pick(1, 10));
    const GapBracket bracket = bracket_gap(pair, box, after_rounds(10), Deadline::never());
    StateRows states;
    for (int i = 0; i < 3000; ++i) {
      std::vector<double>& state = states.emplace_back();
      for (const Enclosure side : box.enclosure()) state.push_back(random.uniform(side.low, side.high));
    }
    const std::vector<double> gaps = GapEvaluator(pair).largest_gaps(states);
    if (pair.discrete) {
      const double share = static_cast<double>(std::ranges::count(gaps, 1)) / 3000;
      const double sampling_error = 4 * std::sqrt((share + 0.001) / 3000);
      EXPECT_LE(bracket.gap.low, share + sampling_error);
      EXPECT_GE(bracket.gap.high, share - sampling_error);
    } else {
      EXPECT_GE(bracket.gap.high, std::ranges::max(gaps) - 1e-12);
      EXPECT_EQ(bracket.gap.low, bracket.witness ? bracket.witness->gap : 0);
    }
  });
}

TEST(GapBracket, ClosesOnAStaircase) {
  NetworkPair pair{Graph(1)};
  const Signal x{&pair.graph, Graph::kInputNode};
  // Each rounding alone may be off by a half, but the two never are at once: the largest gap is 0.5.
  pair.old_action = (x * 20.0).node;
  pair.new_action = ((x * 10.0)(Operator::kRound) + (x * 10.0 + 0.5)(Operator::kRound)-0.5).node;
  const GapBracket bracket =
      bracket_gap(pair, box_of_halfwidth(1, 10), {[](Enclosure gap) { return gap.width() < 1e-3; }}, Deadline(60));
  EXPECT_NEAR(bracket.gap.low, 0.5, 1e-3);
  EXPECT_NEAR(bracket.gap.high, 0.5, 1e-3);
}

TEST(GapBracket, MeasuresTheLayerBetweenTwoBoundaries) {
  NetworkPair pair{Graph(2), 0, 0, true};
  const Signal x{&pair.graph, Graph::kInputNode};
  const auto choice = [&](double bias) {
    return x.slice(0, 1).then(x.slice(1, 1) * 0.5 + bias)(Operator::kArgMax).node;
  };
  pair.old_action = choice(0);
  pair.new_action = choice(0.002);
  const GapBracket bracket = bracket_gap(pair, box_of_halfwidth(2, 10), after_rounds(2), Deadline::never());
  EXPECT_NEAR(bracket.gap.low, 0.001, 1e-7);
  EXPECT_NEAR(bracket.gap.high, 0.001, 1e-7);
}

TEST(ChordSlopes, HoldEveryChordOfEveryActivation) {
  Random random(0);
  for (const OperatorInfo& row : operator_table()) {
    if (row.semantics != Semantics::kActivation || row.op == Operator::kRound) continue;
    const Activation activation = row.activation(std::vector{-0.5, 2.25});
    for (int trial = 0; trial < 300; ++trial) {
      const double low = 3 * random.normal();
      const Enclosure x{low, low + std::pow(10, random.uniform(-2, 1))};
      const double a = random.uniform(x.low, x.high - 1e-4);
      const Enclosure slopes = chord_slopes(activation, x);
      const double slope =
          (activation.image(Enclosure::at(a + 1e-4)).middle() - activation.image(Enclosure::at(a)).middle()) / 1e-4;
      if (!slopes.is_bounded()) continue;
      ASSERT_NEAR(slope, slopes.middle(), slopes.width() / 2 + 1e-7 * (1 + std::abs(slope))) << row.name << " at " << a;
    }
  }
}

}  // namespace
}  // namespace lpcheck::test
