#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/syntax.hpp"
#include "lib/logic/program.hpp"

/// The statements that format 2 adds. A program keeps them as text, since their names may belong to a network or to
/// another file. Each kind has a file of its own that reads them, and a row in the table of statements.cpp.
namespace lpcheck {

struct StatementKind {
  std::string_view keyword;
  /// Its line ends in `{`, and the lines up to `}` are its body.
  bool is_block;
  /// Reads the program's statements of this kind, and throws an InputError for whatever the file alone shows is wrong.
  void (*check)(const Program& program, std::string_view file);
  /// A block that may be a single line instead.
  bool has_short_form = false;

  [[nodiscard]] bool opens_block(std::string_view line) const {
    return is_block && (!has_short_form || line.ends_with('{'));
  }
};

/// The kind that the line starts with; null if there is none.
const StatementKind* statement_kind(std::string_view line);
void check_statements(const Program& program, std::string_view file);
/// In the order of the file.
std::vector<const Statement*> statements_of(const Program& program, std::string_view keyword);
/// Null if there is none. A second one is an InputError.
const Statement* only_statement(const Program& program, std::string_view keyword, std::string_view file);

/// A line as a Statement keeps it, with plain spaces and no control character in its strings, and its comment.
std::pair<std::string, std::string> code_and_comment(std::string_view line);

/// Reads a statement from left to right, starting with its keyword. What it cannot read is a syntax::Fault.
class StatementReader {
 public:
  using Tokens = syntax::Tokens;

  explicit StatementReader(std::string_view text) : text_(text) {}

  /// Takes one of the spellings, which are separated by spaces, if it comes next.
  bool accept(std::string_view spellings);
  /// The same, but it must come. The error names the first spelling.
  void expect(std::string_view spellings);
  void expect_end() const;

  syntax::Token name() { return part(syntax::Part::kName).front(); }
  syntax::Token label() { return part(syntax::Part::kLabel).front(); }
  Interval interval();
  /// Each takes as much as it can, and gives it in postfix order.
  Tokens formula() { return part(syntax::Part::kLinearFormula); }
  Tokens arithmetic() { return part(syntax::Part::kLinearSum); }
  /// The same where powers, products and functions are welcome.
  Tokens nonlinear_formula() { return part(syntax::Part::kFormula); }
  Tokens expression();
  Tokens place() { return part(syntax::Part::kPlace); }

  /// Of the next thing to read.
  [[nodiscard]] std::size_t offset() const;
  [[nodiscard]] std::string_view rest() const { return text_.substr(offset()); }
  /// Says that `expected` should have come next.
  [[noreturn]] void fail(std::string_view expected) const;

 private:
  Tokens part(syntax::Part part) { return syntax::read_part(part, text_, offset_); }

  std::string_view text_;
  std::size_t offset_ = 0;
};

/// Runs `read`, and turns its syntax::Fault into an InputError that shows the file, the line and the place.
void read_statement(const Statement& statement, std::string_view file,
                    const std::function<void(StatementReader& reader)>& read);

}  // namespace lpcheck
