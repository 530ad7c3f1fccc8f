#include "solver/certify/certificate.hpp"

#include <gmock/gmock.h>

#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

/// For x0 from -1 to 1, y = x0 and z = x0 + shift. With memory, z adds `shift` times the x0 of the step before.
NetworkProblem shifted_pair(double shift, bool has_memory) {
  Network network{Graph(1, has_memory ? 1 : 0)};
  Graph& graph = network.graph;
  const Signal x{&graph, Graph::kInputNode};
  const Signal y = x * 1.0;
  const Signal z = has_memory ? x + Signal{&graph, Graph::kMemoryNode} * shift : x + shift;
  if (has_memory) graph.set_next_memory(y.node);
  network.names = {{"x0", 0}, {"y", graph.value_of({y.node})}, {"z", graph.value_of({z.node})}};
  return {network, box_of_halfwidth(1, 10), constant(true)};
}

/// Each neuron tells the sign of x0, unless its response is within `slack` of zero. None covers a response above 1.1.
Certificate certified(const NetworkProblem& problem, double slack, std::optional<std::size_t> most_steps = {}) {
  std::string text;
  for (const char* name : {"y", "z"}) {
    text += fmt::format("neuron {0} {{\n0: x0 <= 0\n1: x0 > 0\n2: true\nwhen (-inf, -{1}] -> 0\nwhen ({1}, 1.1] -> 1\n",
                        name, slack);
    text += slack > 0 ? fmt::format("when (-{0}, {0}] -> 2\n}}\n", slack) : "}\n";
  }
  const Program program = parse_program(text, "signs.lp");
  Solver solver;
  RuleJudge judge(program, solver, Engine::kAuto);
  return prove_certificate(judge, problem, {.gap = 0.02, .limit = 0.5, .most_steps = most_steps}, nullptr,
                           Deadline(60));
}

}  // namespace

TEST(Certificate, BracketsTheShareOfConflictsWithOrWithoutMemory) {
  for (const bool has_memory : {false, true}) {
    // The signs differ for x0 from -0.25 to 0 or, after the worst step before, to 0.25.
    const double share = has_memory ? 0.25 : 0.125;
    const Certificate found = certified(shifted_pair(0.25, has_memory), 0);
    const Enclosure volume = found.volume.value_or(Enclosure::undefined());
    EXPECT_NEAR(volume.middle(), share, volume.width() / 2 + 1e-12);
    EXPECT_LE(volume.width(), 0.02);
    ASSERT_EQ(found.conflict.verdict, Verdict::kSat);
    EXPECT_LE(found.conflict.witness.at("x0").abs(), Rational(1) / 4);
    EXPECT_EQ(found.informative, Verdict::kSat);
    EXPECT_EQ(found.uncovered.at(0).answer.verdict, Verdict::kUnsat);
    EXPECT_GT(found.uncovered.at(1).response, 1.1);
    EXPECT_EQ(found.memory.has_value(), has_memory);
    EXPECT_EQ(found.histories.conflict.size() > 1, has_memory);
  }
}

TEST(Certificate, ProvesThatNoStateConflictsWithOrWithoutMemory) {
  for (const bool has_memory : {false, true}) {
    const Certificate found = certified(shifted_pair(0.25, has_memory), 0.13);
    EXPECT_EQ(found.conflict_free(), true);
    EXPECT_EQ(found.volume.value_or(Enclosure::whole()).high, 0);
    EXPECT_EQ(certified(shifted_pair(0.25, has_memory), 0.12).conflict_free(), false);
  }
}

TEST(Certificate, KeepsToTheLengthOfHistory) {
  // At the first step the memory is still zero, so only a later one has a response above 1.1.
  EXPECT_EQ(certified(shifted_pair(0.25, true), 0.05, 1).uncovered.at(1).answer.verdict, Verdict::kUnsat);
  EXPECT_EQ(certified(shifted_pair(0.25, true), 0.13, 2).uncovered.at(1).answer.verdict, Verdict::kSat);
}

TEST(Certificate, ProofsThatDisagreeGiveNoVerdict) {
  const Answer none{Verdict::kUnsat};
  EXPECT_NO_THROW((Certificate{.volume = Enclosure{0, 0.1}, .conflict = none}).require_agreement(true));
  EXPECT_THROW((Certificate{.volume = Enclosure{0.1, 0.2}, .conflict = none}).require_agreement(false), SelfCheckError);
  EXPECT_THROW((Certificate{.conflicting_samples = 1, .conflict = none}).require_agreement(false), SelfCheckError);
  EXPECT_THROW((Certificate{.conflict = {Verdict::kSat}}).require_agreement(true), SelfCheckError);
}

TEST(Certificate, ALimitIsDecidedOnlyByTheWholeBracket) {
  const Certificate found{.volume = Enclosure{0.25, 0.5}};
  EXPECT_EQ(found.share_is_at_most(0.5), true);
  EXPECT_EQ(found.share_is_at_most(0.25), std::nullopt);
  EXPECT_EQ(found.share_is_at_most(0.2), false);
  EXPECT_EQ(Certificate().share_is_at_most(1), std::nullopt);
}

}  // namespace lpcheck::test
