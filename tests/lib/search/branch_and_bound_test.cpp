#include "lib/search/branch_and_bound.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "lib/search/extremes.hpp"
#include "lib/search/linear_regions.hpp"
#include "lib/support/parallel.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

TEST(BranchAndBound, BracketsAndExtremesAgreeWithSampling) {
  for_all(40, [] {
    constexpr int kSamples = 600;
    Random random = drawn_random();
    const RandomNetwork made(random);
    const StateBox box = box_of_halfwidth(made.network.graph.inputs(), pick(1, 20));
    const double level = made.at(state_in(box.enclosure(), random)).front() + 1e-6;
    const FormulaEvent event(made.network, comparison("y", Relation::kGreater, Rational::of_binary(level)));
    const Deadline never(1e9);
    BranchAndBound search(made.network.graph, box, event, {.memory_bytes = chance(50) ? 2000U : 1U << 20U});
    while (!search.exhausted() && search.boxes() < 200) search.refine(never);
    const std::optional<Enclosure> first_state =
        ExtremeFinder(made.network.graph, box, event, {0}).range(0, {}, Deadline(0.02));
    int above = 0;
    for (int i = 0; i < kSamples; ++i) {
      std::vector<double> state;
      for (const Enclosure side : box.enclosure()) state.push_back(random.uniform(side.low, side.high));
      if (made.at(state).front() <= level) continue;
      ++above;
      ASSERT_FALSE(search.nowhere());
      ASSERT_TRUE(first_state && first_state->low <= state[0] && state[0] <= first_state->high);
    }
    const Enclosure share = search.share().widened(2 / std::sqrt(kSamples));
    EXPECT_TRUE(share.low * kSamples <= above && above <= share.high * kSamples);
  });
}

/// A search for states only halves.
TEST(BranchAndBound, LinearRegionsGiveAlmostExactSharesWithinTheBracketOfHalving) {
  int almost_exact = 0;
  for_all(40, [&] {
    Random random = drawn_random();
    const RandomNetwork made(random, RandomNetwork::Layers::kRelu, {.decades = chance(30) ? 3.0 : 0});
    const StateBox box = box_of_halfwidth(made.network.graph.inputs(), pick(1, 20));
    const auto above_a_sample = [&](const char* name, bool is_first) {
      const std::vector<double> outputs = made.at(state_in(box.enclosure(), random));
      const double level = (is_first ? outputs.front() : outputs.back()) * 1.01 + 1e-6;
      return comparison(name, Relation::kGreater, Rational::of_binary(level));
    };
    const Formula formula = differ(above_a_sample("y", true), above_a_sample("z", false));
    const FormulaEvent event(made.network, formula);
    Bounder bounder(made.network.graph, event.watched());
    bounder.bound(box.enclosure());
    const std::optional<Enclosure> share = share_by_linear_regions(bounder, event);
    if (!share) return;
    ASSERT_TRUE(share->is_defined());
    almost_exact += share->width() < 1e-6 ? 1 : 0;

    BranchAndBound halving(made.network.graph, box, event, {.find_states = true});
    while (!halving.exhausted() && halving.boxes() < 2000) halving.refine(Deadline::never());
    EXPECT_TRUE(share->within(halving.share()).is_defined());
  });
  EXPECT_GT(almost_exact, 25);
}

TEST(BranchAndBound, MeasuresADiscInAnyMemoryAndOnAnyThreads) {
  Network network{Graph(2)};
  Graph& graph = network.graph;
  network.names["r"] = graph.value_of({Signal{&graph, Graph::kInputNode}(Operator::kSquare).scatter({0, 0}, 1).node});
  const StateBox box = box_of_halfwidth(2, 10);
  const FormulaEvent disc(network, comparison("r", Relation::kLessEqual, 1));
  const auto measured = [&](std::size_t bytes, std::size_t threads) {
    const ThreadLimit limit(threads);
    BranchAndBound search(graph, box, disc, {.memory_bytes = bytes});
    while (search.share().width() > 2e-6) search.refine(Deadline(1e9));
    return std::pair(search.share().low, search.share().high);
  };
  for (const std::size_t bytes : {std::size_t{4000}, std::size_t{1} << 26U}) {
    const auto [low, high] = measured(bytes, 2);
    EXPECT_TRUE(low <= std::numbers::pi / 4 && std::numbers::pi / 4 <= high);
    EXPECT_EQ(measured(bytes, 1), std::pair(low, high));
  }
}

}  // namespace
}  // namespace lpcheck::test
