#include "grammar/requirement.hpp"

#include <gmock/gmock.h>

#include "grammar/binary.hpp"
#include "grammar/observation.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::test {
namespace {

/// The file's first requirement, over x, y and a0.
std::string resolved(const std::string& text) {
  const Program program = parse_program(text, "spec.lp");
  const std::vector<std::string> variables{"x", "y", "a0"};
  const Implication claim =
      resolve(read_requirements(program, "spec.lp").at(0), variables, program, "spec.lp", "--program");
  return print(claim.premise) + " => " + print(claim.conclusion);
}

TEST(Requirements, ImpliesBindsLoosest) {
  EXPECT_EQ(resolved("require r: x<0 or y>=1=>a0<=2*x and a0>0"), "x < 0 or y >= 1 => a0 <= 2*x and a0 > 0");
  EXPECT_EQ(resolved("require r: -1 <= a0 <= 1"), "true => -1 <= a0 <= 1");
  EXPECT_EQ(resolved("\trequire\u00A0r : z[1] ⇒ a0 ≤ 0 # z[2]\nneuron z {\n1: x < 3\n}"), "x < 3 => a0 <= 0");
}

TEST(Requirements, ErrorsNameTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"\nrequire a0 < 1", "spec.lp:2:9: expected a name and a colon"},
      {"require: a0 < 1", "spec.lp:1:8: expected a name and a colon"},
      {"require r:", "expected a formula"},
      {"require r: x > 0 =>", "1:20: expected a formula"},
      {"require r: a0 => 0", "expected a comparison"},
      {"require r: x > 0 => y > 0 => a0 > 0", "1:27: a requirement has one"},
      {"require r: x * a0 < 0", "not linear"},
      {"require r: x < 0 y", "expected the end of the line"},
      {"require r: x < 0\nrequire r: y < 0", "2:9: requirement r is already defined on line 1"},
      {"\n\n  require r: a1 < 0", "3:14: unknown variable \"a1\"; did you mean \"a0\"?"},
      {"require r: z[0]", "--program"},
      {"require r: z[0]\nneuron z {\n1: true\n}", "1:14: neuron z has no rule \"0\""},
      {"format 1\nrequire r: x < 0", "2:1: \"require\" needs \"format 2\""},
      {"neuron z {\nrequire r: x < 0\n}", "2:1: this cannot stand inside a neuron"},
      {"state x\nobserve x, cos(w)", "2:16: unknown state \"w\""},
      {"observe x\nobserve y", "2:1: \"observe\" is already given on line 1"},
      {"observe", "1:8: expected a number or a variable"}};
  for (const auto& entry : files)
    EXPECT_THAT([&] { resolved(entry.first); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(entry.second)));
}

TEST(Requirements, TheNewWordsAreStillNames) {
  const std::string text = "format 1\n\nstate require\n\nneuron observe {\n  require: require < 1\n}\n";
  const Program program = parse_program(text, "old.lp");
  EXPECT_EQ(print(program), text);
  EXPECT_EQ(encode_program(program)[18], 1);
}

TEST(Requirements, StorageKeepsThemAndTheirLines) {
  const Program program = parse_program("observe x, y/2\n# why\nrequire \"a\u009B\":\tx < 1 # so\n", "spec.lp");
  const Program stored = decode_program(encode_program(program), "spec.lpb");
  EXPECT_EQ(print(stored), "format 2\n\nobserve x, y/2\n\n# why\nrequire \"a\\u009b\": x < 1  # so\n");
  EXPECT_EQ(read_requirements(stored, "spec.lpb").at(0).line(), 3U);
  EXPECT_EQ(read_requirements(stored, "spec.lpb").at(0).name, "a\u009B");
  EXPECT_EQ(read_observe(stored, "spec.lpb").value().inputs, 2U);
}

TEST(Observation, KeepsTheTextOfEachInput) {
  const ObservationMap map = parse_observation(" clip(x, 0, 1) ,max(\"a,b\",max),x ^ 2", {});
  EXPECT_THAT(map.expressions, testing::ElementsAre("clip(x, 0, 1)", "max(\"a,b\",max)", "x ^ 2"));
  EXPECT_THAT(map.states, testing::ElementsAre("x", "a,b", "max"));
}

}  // namespace
}  // namespace lpcheck::test
