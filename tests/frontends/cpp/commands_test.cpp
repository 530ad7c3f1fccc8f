#include <gmock/gmock.h>

#include "lpcheck/lpcheck.hpp"

namespace lpcheck::api {

TEST(RunCommand, TakesObjectsAndEitherSpellingOfAnOption) {
  const Program program =
      Program::parse("neuron z0 {\n0: x <= 1.26 and x <= 2\n1: x > 1.26\nwhen (-inf, inf) -> 0\n}\n");
  const Result reduced = run_command("reduce", {{"program", program}, {"digits", 1}});
  EXPECT_EQ(reduced.program.value().rules(0).front().formula, "x <= 1.3");
  EXPECT_EQ(run_command("diff", {{"old", program}, {"new", *reduced.program}}).status, Status::kFail);

  const Trace trace = Trace::from_columns({{"z0", {0, 1}}});
  EXPECT_TRUE(run_command("check", {{"program", program}, {"trace", trace}, {"min_informative", 0}}).passed());
  EXPECT_FALSE(run_command("check", {{"program", program}, {"trace", trace}, {"min-informative", 1}}).passed());
}

TEST(RunCommand, NamesOptionsAsItsCallerSpellsThem) {
  const Program program = Program::parse("neuron z0 {\n0: true\n}\n");
  const auto refuses = [](const char* message) { return testing::ThrowsMessage<Error>(testing::StartsWith(message)); };
  EXPECT_THAT([&] { run_command("reduce", {{"program", program}, {"digits", -1}}); }, refuses("digits: expected"));
  EXPECT_THAT([&] { run_command("reduce", {{"program", program}, {"digit", 1}}); }, refuses("reduce has no option"));
  EXPECT_THAT([&] { run_command("certify", {{"program", program}}); }, refuses("network is required"));
  EXPECT_THAT(
      [&] {
        run_command("check", {{"program", program}, {"trace", program}});
      },
      refuses("trace does not take"));
  EXPECT_THAT([&] { run_command("prove", {}); }, refuses("unknown command"));
}

}  // namespace lpcheck::api
