#include "solver/rules/independent_set.hpp"

#include <gmock/gmock.h>

#include "lib/support/random.hpp"

namespace lpcheck::test {
namespace {

ConflictGraph random_graph(std::uint32_t rules, double density, Random& random) {
  ConflictGraph graph{{}, std::vector<std::vector<std::uint32_t>>(rules)};
  const std::size_t heaviest = random.uniform() < 0.5 ? 1 : 100;
  for (std::uint32_t a = 0; a < rules; ++a) {
    graph.weights.push_back(1 + static_cast<std::int64_t>(random.below(heaviest)));
    for (std::uint32_t b = 0; b < a; ++b) {
      if (random.uniform() >= density) continue;
      graph.neighbours[a].push_back(b);
      graph.neighbours[b].push_back(a);
    }
  }
  return graph;
}

/// By trying each rule from `first` on in the set and out of it.
std::int64_t heaviest_by_enumeration(const ConflictGraph& graph, std::uint64_t excluded, std::size_t first = 0) {
  if (first == graph.weights.size()) return 0;
  const std::int64_t without = heaviest_by_enumeration(graph, excluded, first + 1);
  if ((excluded >> first & 1U) != 0) return without;
  for (const std::uint32_t other : graph.neighbours[first]) excluded |= std::uint64_t{1} << other;
  return std::max(without, graph.weights[first] + heaviest_by_enumeration(graph, excluded, first + 1));
}

std::int64_t weight_of(const IndependentSet& set, const ConflictGraph& graph) {
  std::int64_t weight = 0;
  for (std::size_t rule = 0; rule < graph.weights.size(); ++rule) {
    if (!set.is_member[rule]) continue;
    weight += graph.weights[rule];
    for (const std::uint32_t other : graph.neighbours[rule]) EXPECT_FALSE(set.is_member[other]);
  }
  return weight;
}

TEST(IndependentSet, IsTheHeaviestWheneverItSaysSo) {
  Random random(0);
  for (int trial = 0; trial < 200; ++trial) {
    const ConflictGraph graph = random_graph(random.below(25), random.uniform(0.08, 0.5), random);
    const IndependentSet found = heaviest_independent_set(graph, UINT64_MAX, Deadline::never());
    ASSERT_TRUE(found.is_proved_heaviest);
    ASSERT_EQ(weight_of(found, graph), heaviest_by_enumeration(graph, 0)) << "trial " << trial;
  }
}

TEST(IndependentSet, TheExactSearchMendsWhatTheQuickOneMisses) {
  Random random(1);
  int mended = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const ConflictGraph graph = random_graph(60, 0.5, random);
    const IndependentSet quick = heaviest_independent_set(graph, 0, Deadline::never());
    EXPECT_FALSE(quick.is_proved_heaviest);
    const std::int64_t best = heaviest_by_enumeration(graph, 0);
    ASSERT_EQ(weight_of(heaviest_independent_set(graph, UINT64_MAX, Deadline::never()), graph), best);
    mended += weight_of(quick, graph) < best ? 1 : 0;
  }
  EXPECT_GT(mended, 0);
}

}  // namespace
}  // namespace lpcheck::test
