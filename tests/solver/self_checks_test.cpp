// Each self-check is shown a fault, and must withhold the answer.
#include <gmock/gmock.h>

#include "grammar/parser.hpp"
#include "lib/bounds/state_box.hpp"
#include "lib/metrics/score.hpp"
#include "lib/search/replay.hpp"
#include "lib/support/error.hpp"
#include "lib/trace/predicates.hpp"
#include "solver/rules/partition.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck::test {
namespace {

auto fails_check(const char* message) { return testing::ThrowsMessage<SelfCheckError>(testing::HasSubstr(message)); }

Trace trace_of(std::vector<std::string> columns, std::vector<std::vector<double>> values) {
  return Trace({std::make_shared<MemoryTable>("test trace", std::move(columns), std::move(values))}, false);
}

const Formula kPositive = comparison("x", Relation::kGreater, 0);

/// Z3, but for the answers that are put in place of its next ones.
class FaultySolver : public Solver {
 public:
  std::vector<Answer> false_answers;

 protected:
  Answer unchecked_answer(const Formula& formula) override {
    if (false_answers.empty()) return Solver::unchecked_answer(formula);
    Answer answer = false_answers.back();
    false_answers.pop_back();
    return answer;
  }
};

TEST(SelfChecks, NoticeAFalseWitness) {
  FaultySolver solver;
  solver.false_answers = {{Verdict::kSat, {{"x", -1}}}};
  EXPECT_THAT([&] { return solver.solve(kPositive); }, fails_check("witness does not satisfy"));
  EXPECT_THAT([&] { return varied_witnesses(solver, constant(false), {}, {}, 2); }, fails_check("a chosen witness"));
}

TEST(SelfChecks, NoticeAFalseUnsat) {
  const Program program = parse_program("neuron z {\n0: x > 0 or x > 2\n1: x > 1\n}\n", "test");
  FaultySolver solver;
  solver.false_answers = {{Verdict::kUnsat}};
  EXPECT_THAT([&] { RuleJudge(program, solver, Engine::kAuto); }, fails_check("the box of a rule"));

  RuleJudge judge(program, solver, Engine::kAuto);
  solver.false_answers = {{Verdict::kUnsat}};
  EXPECT_THAT([&] { return check_partitions(judge); }, fails_check("two boxes that meet"));

  solver.false_answers = {{Verdict::kUnsat}};
  EXPECT_THAT([&] { return reduce_formula(solver, judge.domain(), comparison("x", Relation::kNotEqual, 0)); },
              fails_check("a reduced rule differs"));
}

TEST(SelfChecks, NoticeAConflictThatIsNone) {
  Solver solver;
  EXPECT_THAT([&] { return minimal_core(solver, {{.predicate = kPositive}}); }, fails_check("a reported conflict"));
}

/// Lists two compatible rules as conflicting.
class FaultyJudge : public RuleJudge {
 public:
  using RuleJudge::RuleJudge;
  const PairVerdicts& pairs() override { return verdicts_; }

 private:
  PairVerdicts verdicts_{{Verdict::kSat, Verdict::kSat}, {{0, 1}}, {}, 1};
};

TEST(SelfChecks, NoticeAFalseConflictOnATrace) {
  const Program program = parse_program(
      "neuron a {\n0: x > 0\nwhen (-inf, inf) -> 0\n}\nneuron b {\n0: x > 1\nwhen (-inf, inf) -> 0\n}\n", "test");
  const Trace trace = trace_of({"x", "a", "b"}, {{2}, {0}, {0}});
  const Trace without_states = trace_of({"a", "b"}, {{0}, {0}});
  const auto scored = [&](const Trace& steps, Engine engine) {
    Solver solver;
    FaultyJudge judge(program, solver, engine);
    return score_trace(program, steps, judge, false).has_states;
  };
  EXPECT_THAT([&] { return scored(trace, Engine::kAuto); }, fails_check("a recorded state satisfies"));
  EXPECT_THAT([&] { return scored(without_states, Engine::kZ3); }, fails_check("a joint program is satisfiable"));
}

TEST(SelfChecks, NoticeMisuse) {
  EXPECT_THAT([] { return Predicates({"y"}).add(kPositive); }, fails_check("no column was read for x"));
  EXPECT_THAT([] { StateBox({"x"}, Box()); }, fails_check("empty or unbounded"));
}

TEST(SelfChecks, NoticeAFalseWitnessOfANetwork) {
  Network network{Graph(1)};
  const ValueId doubled = network.graph.value_of({(Signal{&network.graph, Graph::kInputNode} * 2.0).node});
  network.names["x"] = doubled;
  Bounder bounder(network.graph, {&doubled, 1});
  bounder.bound_roughly({Enclosure::at(1)});
  EXPECT_NO_THROW(check_against_evaluator(network.graph, bounder, {&doubled, 1}));
  EXPECT_NO_THROW(check_against_formula(network, bounder, kPositive));

  Graph other = network.graph;
  other.weights()[0] = 2.001;
  EXPECT_THAT(
      [&] {
        check_against_evaluator(other, bounder, {&doubled, 1});
      },
      fails_check("the evaluator and the bounds disagree"));
  EXPECT_THAT([&] { check_against_formula(network, bounder, negation(kPositive)); },
              fails_check("do not satisfy its formula"));
}

}  // namespace
}  // namespace lpcheck::test
