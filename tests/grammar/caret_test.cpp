#include <fmt/core.h>
#include <gmock/gmock.h>

#include "grammar/binary.hpp"
#include "grammar/parser.hpp"
#include "grammar/statements.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::test {
namespace {

using testing::HasSubstr;

/// A letter for each caret, from left to right: `a` for "and" and `p` for a power. `?` if one is ambiguous.
std::string carets_of(const std::string& text, bool is_linear) {
  syntax::Tokens tokens;
  try {
    StatementReader reader(text);
    tokens = is_linear ? reader.formula() : reader.nonlinear_formula();
    reader.expect_end();
  } catch (const syntax::Fault& fault) {
    return std::string(fault.what()).starts_with("this ^ could mean") ? "?" : fault.what();
  }
  std::ranges::sort(tokens, {}, &syntax::Token::offset);
  std::string letters;
  for (const syntax::Token& token : tokens) {
    if (token.text == "^") letters += token.op == syntax::Op::kAnd ? 'a' : 'p';
  }
  return letters;
}

TEST(Caret, IsTakenOneWayOnlyWhereTheOtherIsNotMeant) {
  // The formula, and how it reads where it must be linear and where it need not be.
  const std::vector<std::array<std::string, 3>> rows{
      {"(x <= 1) ^ (y <= 2)", "a", "a"},
      {"(x<=1)^(y<=2)^None", "aa", "aa"},
      {"x <= 1 ^ (y <= 2)", "a", "a"},
      {"(x <= 1) ^ 2 <= y", "a", "a"},
      {"x <= 1 ^ not y <= 2", "a", "a"},
      {"x <= 1 ^ z[0] ^ true", "aa", "aa"},
      {"1 <= x^2 + q[1] <= 3", "?", "p"},
      {"1 <= q[0]^2 + twin.a <= 3", "?", "p"},
      {"q[0]^2 <= 1 ^ q[1] >= 0", "pa", "pa"},
      {"x <= 1 ^ y >= 2", "a", "a"},
      {"x == 1 ^ y == 2", "a", "a"},
      {"x <= 1 ^ y <= 2", "a", "?"},
      {"x<=1^y<=2", "a", "?"},
      {"x <= 1^y <= 2", "a", "?"},
      {"x ≥ -0.5 ^ -y > 2", "a", "?"},
      {"x <= y ^ (z + 1) <= 2", "a", "?"},
      {"not (x <= 1 ^ y <= 2)", "a", "?"},
      {"0 <= x <= 0.5 ^ 0 <= y <= 1", "a", "?"},
      {"0 <= x ^ 0 <= y", "a", "?"},
      {"-1 <= x ^ -1.0 <= y", "a", "?"},
      {"0 <= x ^ 2*y <= 1", "a", "?"},
      {"0 <= x ^ 2 <= y", "?", "?"},
      {"0<=x^2+y<=1", "?", "?"},
      {"0<=2^x<=4", "?", "?"},
      {"y <= 2^x <= 4", "?", "?"},
      {"0 <= x^y <= 1", "?", "?"},
      {"0 <= x^2 + y ^ 2 <= z", "?", "?"},
      {"x >= y ^ 2 ^ z <= 3", "ap", "?"},
      {"0<=x^2<=1", "?", "p"},
      {"0 <= x^2 + y <= 1", "?", "p"},
      {"1 <= x^2 + (y - 1)^2 <= 4", "?", "pp"},
      {"x^2 + y^2 <= 1", "pp", "pp"},
      {"1 >= x^2 and y <= 2", "p", "p"},
      {"x <= (1^y) <= 2", "p", "p"},
      {"0 <= abs(x ^ y) <= 2", "p", "p"},
      {"x <= y^2 ^ (y <= 2)", "pa", "pa"},
      {"x <= 1 ^ y^2 >= 2", "ap", "ap"},
  };
  for (const auto& [text, linear, nonlinear] : rows) {
    EXPECT_EQ(carets_of(text, true), linear) << text;
    EXPECT_EQ(carets_of(text, false), nonlinear) << text;
  }
}

TEST(Caret, TheErrorGivesBothLinesToPaste) {
  EXPECT_THAT([] { parse_program("require r: always x <= (y + 1) ^ -z + 1 <= 2", "a.lp"); },
              testing::ThrowsMessage<InputError>(
                  HasSubstr("a.lp:1:32: this ^ could mean \"and\" or a power; for \"and\" write "
                            "`require r: always x <= (y + 1) and -z + 1 <= 2`; for a power write "
                            "`require r: always x <= ((y + 1)^-z) + 1 <= 2`")));
}

TEST(Caret, WhatIsPrintedReadsBack) {
  for (const char* rule : {"0 <= x ^ 1 + 1 <= y", "0 <= x ^ y*2 <= 1", "0 <= x ^ y - y <= 1", "x <= 1 ^ y <= 2"}) {
    const Program program = parse_program(fmt::format("neuron z {{\n0: {}\n}}", rule), "a.lp");
    EXPECT_TRUE(decode_program(encode_program(program), "a.lpb") == program) << rule;
  }
}

}  // namespace
}  // namespace lpcheck::test
