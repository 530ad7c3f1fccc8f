#include <gmock/gmock.h>

#include "grammar/binary.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

Program parsed(const std::string& text) { return parse_program(text, "test.lp"); }

using testing::HasSubstr;
using testing::ThrowsMessage;

Formula rule_from(const std::string& text) { return parsed("neuron z {\n0: " + text + "\n}").rule({0, 0}).formula; }

std::string odd_name() {
  return quote(one_of(
      {"x", "θ̇", "joint 1/pos", "and", "state", "inf", "a\"b\\c", "</script>", "1", "", "#", "a\nb", "e1", "x−1"}));
}

std::string odd_number() {
  return one_of({"0", "-1.5", "1/3", "-7/9", "1e-30", "2.5E+40", "0.1000", ".5", "123456789012345678901234567890"});
}

std::string odd_formula(int depth) {
  const auto sum = [] {
    return chance(60) ? odd_name()
                      : fmt::format("{}*{} - ({} + {})/3", odd_number(), odd_name(), odd_name(), odd_number());
  };
  switch (pick(0, depth == 0 ? 3 : 7)) {
    case 0: return sum() + one_of({" <= ", " > ", " == ", " ≠ ", " ≥ "}) + odd_number();
    case 1: return odd_number() + " < " + sum() + " <= " + sum();
    case 2: return one_of({"true", "None", "false", "conflict"});
    case 3: return "(" + sum() + " < " + sum() + ")";
    case 4: return one_of({"not ", "!", "¬"}) + odd_formula(depth - 1);
    case 5: return "(" + odd_formula(depth - 1) + ")";
    case 6: return odd_formula(depth - 1) + " ^ (" + odd_formula(depth - 1) + ")";
    default: return odd_formula(depth - 1) + one_of({" and ", " ∧ ", " or ", " || "}) + odd_formula(depth - 1);
  }
}

TEST(Grammar, PrintingAndEncodingLoseNothing) {
  for_all(400, [] {
    const std::string label = odd_name();
    const std::string text = fmt::format(
        "# heading\nmeta {} = {}\nassume {} # why\n# above\nneuron {} {{\n  {}: {}\n  07: {}\n  when (-inf, {}] -> {}\n"
        "  meta {}.{} = {}\n  # last\n}} # closed\n# end\n",
        odd_name(), odd_number(), odd_formula(1), odd_name(), label, odd_formula(3), odd_formula(2), odd_number(),
        label, label, odd_name(), odd_name());
    const Program program = parsed(text);
    ASSERT_TRUE(parsed(print(program)) == program) << text << print(program);
    ASSERT_TRUE(decode_program(encode_program(program), "test.lpb") == program) << text;
    ASSERT_THAT(print(program),
                testing::AllOf(HasSubstr("# heading"), HasSubstr("# why"), HasSubstr("# last"), HasSubstr("# end")));
  });
}

TEST(Grammar, OperatorsBindAsDocumented) {
  EXPECT_EQ(print(rule_from("not x < 1 and y < 1 or x > 2")), "(not x < 1 and y < 1) or x > 2");
  EXPECT_EQ(print(rule_from("(x + 1) * 2 - -y/4 <= 3 - 1 - 1")), "2*x + 0.25*y + 2 <= 1");
  EXPECT_EQ(print(rule_from("info<1 and nan_count<1 and android<1 or order>e1")),
            "(info < 1 and nan_count < 1 and android < 1) or order > e1");
}

TEST(Grammar, CountsConjunctsAndSizeAsWritten) {
  EXPECT_EQ(conjuncts(rule_from("0 < x <= 1 and y > 0")).size(), 3U);
  EXPECT_EQ(conjuncts(rule_from("(x > 0 and x > 1) and y > 0")).size(), 2U);
  EXPECT_EQ(conjuncts(rule_from("x > 0 or y > 0")).size(), 1U);
  EXPECT_EQ(size(rule_from("(conflict)")), 2U);
  EXPECT_EQ(size(rule_from("None")), 0U);
}

TEST(Grammar, ShowsThePlaceOfAnError) {
  EXPECT_THAT([] { parsed("neuron z {\n\t0: θ̇ <= ^ 1\n}"); },
              ThrowsMessage<InputError>(
                  "test.lp:2:10: expected a number or a variable, found \"^\"\n   0: θ̇ <= ^ 1\n           ^"));
}

TEST(Grammar, NamesTheCauseOfEachError) {
  const std::vector<std::pair<std::string, std::string>> rules{{"x * y < 1", "not linear"},
                                                               {"x / y < 1", "non-zero constant"},
                                                               {"x / (1 - 1) < 1", "non-zero constant"},
                                                               {"2x < 1", "written out"},
                                                               {"x = 1", "=="},
                                                               {"0 < x > 1", "one way"},
                                                               {"x == y == 1", "one way"},
                                                               {"x <= inf", "finite"},
                                                               {"x < 0,5", "point"},
                                                               {"x > 0 -> y > 0", "written =>"},
                                                               {"x in [0, 1]", "write a range"},
                                                               {"x < 50ms", "without a unit"},
                                                               {"x < 1\nand y < 1", "on one line"},
                                                               {"x", "expected a comparison"},
                                                               {"x^2 < 1", ":2:5: a power is not linear"},
                                                               {"sin(x) < 1", ":2:4: sin is not linear"},
                                                               {"x(y + 1) < 1", "written out"},
                                                               {"(x < 1", "\")\""},
                                                               {"x < 1 AND y < 1", "lower case"},
                                                               {"z[0]", "only a query"},
                                                               {"x < 1e1001", "exponent"},
                                                               {"x < " + std::string(3000, '7'), "digits"},
                                                               {"x < 1e999 * 1e999 * 1e999", "digits"},
                                                               {std::string(100000, '(') + "x < 1", "nested"},
                                                               {std::string(300, '!') + "x < 1", "nested"},
                                                               {"\xE9 < 1", "UTF-8"}};
  for (const auto& entry : rules)
    EXPECT_THAT([&] { rule_from(entry.first); }, ThrowsMessage<InputError>(HasSubstr(entry.second)));

  const std::vector<std::pair<std::string, std::string>> programs{
      {"format 3", "newer"},
      {"state x\nstate x", ":2:7: state x is already defined on line 1"},
      {"state x in [1, 1)", "empty"},
      {"neuron z {\n}\nneuron z {\n}", "already defined"},
      {"neuron z {\n0: true\n00: true\n}", "already defined"},
      {"neuron z {\n0: thta < 1\n}\nstate theta", ":2:4: undeclared variable \"thta\"; did you mean \"theta\"?"},
      {"neuron z {\n0: true\nwhen [0, 1] -> 0\nwhen [1, 2] -> 0\n}", ":4:6: this interval overlaps the one on line 3"},
      {"neuron z {\nlow: true\nwhen [0, 1] -> lo\n}", "did you mean \"low\""},
      {"neuron z {\n0: true\nmeta 1.precision = 1\n}", "no rule \"1\""},
      {"neuron z {\n0: true\n", "never closed"},
      {"0: true", "inside"}};
  for (const auto& entry : programs)
    EXPECT_THAT([&] { parsed(entry.first); }, ThrowsMessage<InputError>(HasSubstr(entry.second)));
}

TEST(Grammar, ReadsTextAsPeopleTypeIt) {
  EXPECT_TRUE(parsed("\xEF\xBB\xBFneuron\u00A0z{\r\n\t0:x ≤ −1e−2\r\n  when(−inf,+∞)→0\r}") ==
              parsed("neuron z {\n0: x <= -0.01\nwhen (-inf, inf) -> 0\n}\n"));
}

TEST(Grammar, RefusesEveryTruncationAndFlipOfABinaryProgram) {
  const std::string bytes = encode_program(parsed("neuron a {\n0: x < 1\n}\nneuron b {\n0: true\n}"));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_THROW(decode_program(bytes.substr(0, at), "cut.lpb"), InputError);
    std::string flipped = bytes;
    flipped[at] ^= 4;
    EXPECT_THROW(decode_program(flipped, "flipped.lpb"), InputError);
  }
  std::string newer = bytes;
  newer[18] = 3;
  EXPECT_THAT([&] { decode_program(newer, "a.lpb"); }, ThrowsMessage<InputError>(HasSubstr("format 3 is newer")));
}

}  // namespace
}  // namespace lpcheck::test
