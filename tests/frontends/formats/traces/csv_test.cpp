#include <gmock/gmock.h>

#include <cstdlib>

#include "frontends/formats/traces/text_table.hpp"
#include "lib/support/error.hpp"
#include "lib/support/random.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck::test {
namespace {

using Values = std::vector<std::vector<double>>;

Values read_csv(const std::string& text, const std::vector<std::string>& columns, bool drop_missing = false,
                std::optional<char> mark = {}) {
  const ByteStream nothing = [](std::span<char> /*buffer*/) { return std::size_t{0}; };
  Values values(columns.size());
  Trace({open_text_table(prepend(text, nothing), nullptr, "t.csv", {mark})}, drop_missing)
      .scan({columns}, [&](const Batch& batch) {
        return [&] {
          for (std::size_t c = 0; c < values.size(); ++c)
            values[c].insert(values[c].end(), batch.columns[c].begin(), batch.columns[c].end());
        };
      });
  return values;
}

std::string csv_error(const std::string& text, const std::vector<std::string>& columns = {"u", "v"}) {
  try {
    read_csv(text, columns);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Csv, ReadsEveryNumberAsTheCLibraryDoes) {
  Random random(1);
  std::string text = "u,v\n";
  std::vector<double> expected;
  for (int row = 0; row < 100000; ++row) {
    std::string field;
    for (std::size_t digits = 1 + random.below(19); digits > 0; --digits)
      field += static_cast<char>('0' + random.below(10));
    if (random.uniform() < 0.9) field.insert(random.below(field.size() + 1), ".");
    if (random.uniform() < 0.5) field.insert(0, "-");
    if (random.uniform() < 0.05) field += fmt::format("e{}", static_cast<int>(random.below(80)) - 40);
    expected.push_back(std::strtod(field.c_str(), nullptr));
    text += fmt::format("{0},{0}{1}\n", field, row % 7 == 0 ? "\r" : "");
  }
  EXPECT_TRUE(read_csv(text, {"u", "v"}) == (Values{expected, expected}));
}

TEST(Csv, TakesNothingForANumberThatTheCLibraryDoesNot) {
  Random random(2);
  for (int trial = 0; trial < 1500; ++trial) {
    constexpr std::string_view kCharacters = "-.0159e+:/";
    std::string field;
    for (std::size_t length = 1 + random.below(4); length > 0; --length)
      field += kCharacters[random.below(kCharacters.size())];
    // Among enough plain rows to be converted together with them.
    const std::size_t place = 9 + random.below(8);
    std::string text = "u,v\n";
    for (std::size_t row = 0; row < 24; ++row) text += fmt::format("1.5,{}\n", row == place ? field : "-2");
    char* end = nullptr;
    const double value = std::strtod(field.c_str(), &end);
    if (*end == '\0') {
      ASSERT_EQ(read_csv(text, {"v"}).front().at(place), value) << field;
    } else {
      ASSERT_THAT(csv_error(text), testing::HasSubstr(fmt::format("t.csv:{}: column \"v\"", place + 2))) << field;
    }
  }
}

TEST(Csv, ReadsTablesAsPeopleSaveThem) {
  for (const std::string text :
       {"u,v\n1.5,2\n-3,4", "u,v\n[m/s],-\n1.5,2\n-3,4", "#{\"run\":7}\n\nu,v\n1.5,2\n\n# pause\n-3,4\n\n",
        ";u;v\n0;1,5;2\n1;-3;4\n", "u\tv\r\n1,5\t2\r\n−3\t+4\r\n", "u|v\r1.5|2\r-3|4\r",
        "  u    v\n 1.5  2\n-3.0  4 \n", "\xEF\xBB\xBF\"U\" , \"V\"\n\"1.5\" , 2\n\"-3\", 4\n",
        "u,v\n\"1,5\",2\n-3,4\n", "Run 7,,\nexported,2024,\n,,\nu,v,note\n1.5,2,a\n,,\n-3,4,b\n",
        "sep=;\nu;v;\n1,5;2;\n-3;4;\n", "u,v\n1.5,2,\n-3,4,\n", "# u v\n1.5e+00 2.0e+00\n-3.0e+00 4.0e+00\n",
        "u,note,v\n1.5,\"a,\"\"b\"\"\n9,9,9\",2\n-3,5\" wide,4\n", "t,u,t,v\n0,1.5,0,2\n0,-3,0,4\n",
        "{\"u\": 1.5, \"v\": 2, \"w\": NaN}\n\n{\"v\": \"4\", \"u\": -3}\n"}) {
    EXPECT_EQ(read_csv(text, {"u", "v"}), (Values{{1.5, -3}, {2, 4}})) << text;
  }
  EXPECT_EQ(read_csv("\"force, left\",n0\n1,2\n", {"force, left", "n0"}), (Values{{1}, {2}}));
  EXPECT_EQ(read_csv("z 0\n1\n2\n", {"z 0"}), (Values{{1, 2}}));
  EXPECT_EQ(read_csv("x,0,1\n1,2,3\n", {"x", "1"}), (Values{{1}, {3}}));
  EXPECT_EQ(read_csv("{\"z\": [1, 2], \"arm\": {\"x\": 3}}", {"z1", "arm.x"}), (Values{{2}, {3}}));
}

TEST(Csv, ReadsGroupedDigitsOnlyWhereTheyAreUnambiguous) {
  EXPECT_EQ(read_csv("u;v\n1,234;0,5\n1.234,5;1 234\n", {"u", "v"}), (Values{{1.234, 1234.5}, {0.5, 1234}}));
  EXPECT_THAT(csv_error("u;v\n1,234;2\n"), testing::HasSubstr("t.csv:2: column \"u\" holds \"1,234\", which could be"));
  EXPECT_THAT(csv_error("u;v\n0,5;2\n1.234;2\n"),
              testing::HasSubstr("t.csv:3: column \"u\" holds \"1.234\", which could be"));
  EXPECT_EQ(read_csv("u;v\n1,234;2\n", {"u"}, false, '.'), (Values{{1234}}));
  EXPECT_EQ(read_csv("u;v\n1,234;2\n", {"u"}, false, ','), (Values{{1.234}}));
}

TEST(Csv, NamesThePlaceAndCauseOfEachFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"u,v\n1,2\n3,45,6\n", "t.csv:3: 3 fields, expected 2"},
      {"u,v\n3,45,6\n", "t.csv:2: 3 fields, expected 2"},
      {"u,v\n1,2\n3\n", "t.csv:3: 1 field, expected 2"},
      {"u,v\n1,2\n3", "t.csv:3: the last line is cut short"},
      {"u,v\n1\n3,4\n5,6\n", "t.csv:2: 1 field, expected 2"},
      {"1,2\n3,4\n", "t.csv:1: there is no header row"},
      {"u,v,u\n1,2,3\n", "columns 1 and 3 are both named \"u\""},
      {"u,v\n1,2\n\n3,NaN\n", "t.csv:4: column \"v\" is empty, NaN or infinite"},
      {"u,v\n,2\n3,4\n", "t.csv:2: column \"u\" is empty"},
      {"u,v\nx,2\n3,4\n5,6\n", "t.csv:2: column \"u\" holds \"x\""},
      {"u,v\n1,2\n1.2.3,4\n", "\"1.2.3\", which is not a number"},
      {"u,v\n1,2\n.,-\n", "\".\", which is not a number"},
      {"u,v\n1,1e999\n", "beyond the range"},
      {"u,v\n1,2\nu,v\n3,4\n", "t.csv:3: column \"u\" holds \"u\": the header is repeated"},
      {"u,v,w\n1,2,a\n3,4,\"b\n5,6,c\n", "t.csv:3: a quote on this line is never closed"},
      {"u,v,w\n1,2,a\n3,4,\"b\n5,6,\"c\n", "t.csv:3: text follows a closing quote"},
      {"[{\"u\": 1},\n{\"u\": 2}]", "one JSON array"},
      {"id,u,v,note\na,1,2,b\n#7,3,4,c\n", "t.csv:3: this line starts with #"},
      {"u,w\n1,2\n", "no column \"v\""},
      {"u,v\n", "no rows"},
      {"", "empty"},
      {"{\"u\": 1, \"v\": 2}\n{\"u\": 1, \"v\"", "t.csv:2: not valid JSON"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(csv_error(text), testing::HasSubstr(message)) << text;
  EXPECT_THAT(csv_error("u,v\n1,2\n", {"u", "U"}), testing::HasSubstr("would both read column 1"));
  EXPECT_EQ(read_csv("u,v\n1,2\n3,\nnan,4\n5,6\n", {"u", "v"}, true), (Values{{1, 5}, {2, 6}}));
}

TEST(Csv, CountsLinesAcrossBlocksAndQuotedBreaks) {
  std::string text = "# title\nu,note,v\n";
  for (int row = 0; row < 60000; ++row) text += row % 2 == 0 ? "1,\"two\nlines\",2\n" : "3,one line,4\n";
  EXPECT_EQ(read_csv(text, {"v"}).front().size(), 60000U);
  EXPECT_THAT(csv_error(text + "5,,oops\n"), testing::HasSubstr("t.csv:90003: column \"v\""));
}

}  // namespace
}  // namespace lpcheck::test
