#include "lib/support/deadline.hpp"

#include <gmock/gmock.h>

#include "grammar/parser.hpp"
#include "lib/logic/volume.hpp"
#include "solver/network/network_search.hpp"
#include "solver/rules/comparison.hpp"
#include "solver/rules/core.hpp"
#include "solver/rules/reduction.hpp"

namespace lpcheck::test {
namespace {

const char* const kSlopedProgram = "state x in [0, 1]\nstate y in [0, 1]\nneuron z {\n0: x < y or x < 0.5\n}\n";

TEST(Deadlines, WorkOutsideZ3SpendsItsBudget) {
  Solver solver(0.001);
  {
    const Solver::Timer timer(solver);
    for (const Deadline later(0.002); !later.passed();) {
    }
  }
  EXPECT_EQ(solver.check(constant(true)), Verdict::kUnknown);
}

TEST(Deadlines, AlgorithmsOverASpentSolverDecideNothing) {
  const Program program = parse_program(kSlopedProgram, "test");
  Solver solver(0.0);
  EXPECT_FALSE(reduce_formula(solver, Domain(program), program.rule({0, 0}).formula));
  EXPECT_FALSE(minimal_core(solver, {{.predicate = constant(false)}}));
  EXPECT_EQ(compare_programs(solver, program, program).matches.at(0).regions, NeuronMatch::Regions::kUnknown);
}

TEST(Deadlines, ExactGeometryGivesUp) {
  const Program program = parse_program(kSlopedProgram, "test");
  const Formula half = comparison("x", Relation::kLess, Rational(1) / 2);
  EXPECT_EQ(volume_share(half, program.ranges(), program.variables()), Rational(1) / 2);
  EXPECT_FALSE(volume_share(half, program.ranges(), program.variables(), Deadline(0)));
  EXPECT_TRUE(disjoint_boxes(half, program.ranges()));
  EXPECT_FALSE(disjoint_boxes(half, program.ranges(), Deadline(0)));
}

TEST(Deadlines, ALateSearchTriesOnlyItsStartingStates) {
  const Program program = parse_program(kSlopedProgram, "test");
  const Formula& rule = program.rule({0, 0}).formula;
  const Network network{Graph(2), {{"x", 0}, {"y", 1}}};
  const StateBox box(program.variables(), program.ranges());
  const Samples samples(network, box, FormulaEvent(network, rule), Deadline(0.05));
  EXPECT_FALSE(samples.satisfying(rule, Deadline(0)).any());
  const auto found = [&](const std::vector<Point>& starts) {
    return NetworkSearch(network, box, samples, starts).find(rule, NetworkSearch::Effort::kUnlimited, Deadline(0));
  };
  const Point outside_the_box{{"x", -1}, {"y", 0}};
  const Point against_the_rule{{"x", 1}, {"y", 0}};
  const Point witness{{"x", 0}, {"y", 1}};
  EXPECT_EQ(found({outside_the_box, against_the_rule}).verdict, Verdict::kUnknown);
  EXPECT_EQ(found({outside_the_box, against_the_rule, witness}).witness, witness);
}

}  // namespace
}  // namespace lpcheck::test
