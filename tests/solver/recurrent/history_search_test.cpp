// Small random cells, against every history over a grid of states.
#include "solver/recurrent/history_search.hpp"

#include <gmock/gmock.h>

#include "solver/recurrent/history_attack.hpp"
#include "solver/recurrent/replay.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::recurrent {
namespace {

/// y = tanh(of_state × x0 + of_memory × m + bias), which is also the next m. It is monotonic in both, so its extremes
/// are reached by histories whose states are all -1 or 1.
struct SmallCell {
  explicit SmallCell(Random& random)
      : of_state(random.uniform(0.2, 0.6)), of_memory(random.uniform(-0.9, 0.9)), bias(random.uniform(-0.2, 0.2)) {}

  [[nodiscard]] NetworkProblem problem() const {
    Network network{Graph(1, 1)};
    Graph& graph = network.graph;
    const Signal sum = Signal{&graph, Graph::kInputNode} * of_state + Signal{&graph, Graph::kMemoryNode} * of_memory;
    graph.set_next_memory((sum + bias)(Operator::kTanh).node);
    network.names = {{"x0", 0}, {"y", graph.value_of({graph.next_memory()})}};
    return {network, test::box_of_halfwidth(1, 10), constant(true)};
  }

  [[nodiscard]] double step(double state, double memory) const {
    return std::tanh(of_state * state + of_memory * memory + bias);
  }

  [[nodiscard]] double after(const History& history) const {
    double memory = 0;
    for (const Point& state : history) memory = step(state.at("x0").to_double(), memory);
    return memory;
  }

  /// The greatest y within so many steps.
  [[nodiscard]] double peak(std::size_t steps, double memory = 0) const {
    double greatest = -1;
    for (const double state : {-1.0, 1.0}) {
      const double y = step(state, memory);
      greatest = std::max({greatest, y, steps > 1 ? peak(steps - 1, y) : y});
    }
    return greatest;
  }

  double of_state;
  double of_memory;
  double bias;
};

Formula y_above(double level) { return comparison("y", Relation::kGreater, Rational::of_binary(level)); }

TEST(HistorySearch, FindsWhatSomeHistoryReachesAndRulesOutTheRest) {
  constexpr double kHair = 0.002;
  Random random(1);
  for (const std::size_t steps : {1, 2, 3, 4, 14, 14}) {
    const SmallCell cell(random);
    const double peak = cell.peak(steps);
    // After so many steps the memory has all but settled, so the peak is that of any history.
    const bool is_for_ever = steps > 4;
    const HistorySearch search(cell.problem(), is_for_ever ? std::nullopt : std::optional(steps), Deadline::never());
    const HistoryFinding reached = search.find(y_above(peak - kHair), Deadline(60));
    ASSERT_EQ(reached.verdict, Verdict::kSat) << steps;
    EXPECT_GT(cell.after(reached.history), peak - kHair);
    EXPECT_TRUE(is_for_ever || reached.history.size() <= steps);
    EXPECT_EQ(search.find(y_above(peak + (is_for_ever ? 0.05 : kHair)), Deadline(60)).verdict, Verdict::kUnsat)
        << steps;
  }
}

TEST(HistoryAttack, KeepsEveryStepWithinTheAssumptions) {
  Random random(2);
  SmallCell cell(random);
  cell.of_memory = 0.8;
  NetworkProblem problem = cell.problem();
  problem.assumed = comparison("x0", Relation::kLessEqual, Rational(1) / 2);
  const double settled = cell.after(History(200, {{"x0", Rational(1) / 2}}));
  const auto attacked = [&](double level) {
    return HistoryAttack(problem, problem.box, y_above(level), std::nullopt).next_round(Deadline::never());
  };
  EXPECT_FALSE(attacked(settled + 1e-3));
  const History found = attacked(settled - 0.05).value_or(History());
  EXPECT_GT(cell.after(found), settled - 0.05);
  EXPECT_GT(found.size(), 1U);
  for (const Point& state : found) EXPECT_TRUE(holds(problem.assumed, state));
}

TEST(Histories, ReplayAsThePlainFormulaRuns) {
  Random random(3);
  for (std::size_t steps = 1; steps <= 8; ++steps) {
    const SmallCell cell(random);
    const NetworkProblem problem = cell.problem();
    History history(steps);
    for (Point& state : history) state["x0"] = (Rational::of_count(random.below(21)) - 10) / 10;
    const double y = cell.after(history);
    EXPECT_NEAR(values_along(problem.network, {"x0"}, history).back().at("y"), y, 1e-12);
    const Enclosure memory = memory_after(problem, history).at(0);
    EXPECT_THAT((std::array{memory.low, memory.high}), testing::Each(testing::DoubleNear(y, 1e-10)));
    EXPECT_TRUE(replays(problem, history, y_above(y - 1e-9)));
    EXPECT_FALSE(replays(problem, history, y_above(y + 1e-9)));
    history.front()["x0"] = 2;
    EXPECT_FALSE(replays(problem, history, constant(true))) << "its first state is outside the box";
  }
}

}  // namespace
}  // namespace lpcheck::recurrent
