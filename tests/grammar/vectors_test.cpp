#include "grammar/vectors.hpp"

#include <gmock/gmock.h>

#include "grammar/expression.hpp"
#include "grammar/printer.hpp"
#include "grammar/statements.hpp"

namespace lpcheck::test {
namespace {

/// `q` has three elements, a member is named by its path, and a glob picks among four names.
syntax::Elements look_up(std::span<const syntax::Token> term) {
  const auto names = [&](const std::vector<std::string>& all) {
    syntax::Elements elements;
    for (const std::string& name : all) elements.push_back({{syntax::Op::kName, name, term.back().offset}});
    return elements;
  };
  const syntax::Token& last = term.back();
  if (last.op == syntax::Op::kMember) return names({term.front().text + "_" + last.text});
  if (last.op != syntax::Op::kGlob) return last.text == "q" ? names({"q0", "q1", "q2"}) : names({last.text});
  std::vector<std::string> known{"la_0", "la_1", "x_dot", "hip_l_dot"};
  std::erase_if(known, [&](const std::string& name) { return !syntax::matches_glob(last.text, name); });
  return names(known);
}

std::string written_out(const std::string& text) {
  try {
    StatementReader reader(text);
    const syntax::Tokens tokens = reader.formula();
    reader.expect_end();
    const auto rule = [](const syntax::Token& /*neuron*/, const syntax::Token& /*label*/) { return constant(true); };
    return print(syntax::to_formula(syntax::scalar_formula(tokens, look_up),
                                    {[](const syntax::Token& name) { return name.text; }, rule}));
  } catch (const syntax::Fault& fault) {
    return fault.what();
  }
}

TEST(Vectors, MeanWhatTheirElementsWouldWrittenOut) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"q <= 1", "q0 <= 1 and q1 <= 1 and q2 <= 1"},
      {"-1 <= q[0:2] <= [2, 3]", "-1 <= q0 <= 2 and -1 <= q1 <= 3"},
      {"2 * [x, q[-1]] - y > 0", "2*x - y > 0 and 2*q2 - y > 0"},
      {"not q[1:] < 0 or z[1]", "not (q1 < 0 and q2 < 0) or z[1]"},
      {"(q[1]) <= q[2]", "(q1) <= q2"},
      {"sum(q) == 1", "q0 + q1 + q2 == 1"},
      {"[la_*] >= 0", "la_0 >= 0 and la_1 >= 0"},
      {"[*_dot, x*2, hip_*_dot][1:] < 1", "hip_l_dot < 1 and 2*x < 1 and hip_l_dot < 1"},
      {"noisy.a - a < 1", "noisy_a - a < 1"},
  };
  for (const auto& [text, plain] : rows) EXPECT_EQ(written_out(text), written_out(plain)) << text;
  EXPECT_EQ(written_out(rows[0].first), rows[0].second);
}

TEST(Vectors, OfOtherSizesAreRefused) {
  EXPECT_EQ(written_out("q <= [1, 2]"), "one side has 3 elements and the other 2");
  EXPECT_EQ(written_out("q[3] <= 1"), "[3] is not within the 3 elements here, which count from 0");
  EXPECT_THAT(written_out("q[99999999999999999999] <= 1"), testing::HasSubstr("is not within"));
  EXPECT_THAT(written_out("q[2:1] <= 1"), testing::HasSubstr("is not within"));
  EXPECT_EQ(written_out("[none_*] <= 1"), "this has no elements");
  EXPECT_THAT(written_out("q"), testing::HasSubstr("expected a comparison"));
}

}  // namespace
}  // namespace lpcheck::test
