#include "grammar/statements.hpp"

#include <algorithm>
#include <array>

#include "grammar/definitions.hpp"
#include "grammar/expression.hpp"
#include "grammar/functions.hpp"
#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"
#include "grammar/observation.hpp"
#include "grammar/plant.hpp"
#include "grammar/requirement.hpp"
#include "grammar/robot.hpp"
#include "grammar/rule_policy/policy_block.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::array kStatementKinds{
    StatementKind{"plant", true, check_plant},           StatementKind{"start", false, check_start},
    StatementKind{"policy", true, check_policy_block},   StatementKind{"observe", false, check_observe},
    StatementKind{"let", false, check_definitions},      StatementKind{"twin", true, check_definitions, true},
    StatementKind{"require", false, check_requirements},
};

}  // namespace

const StatementKind* statement_kind(std::string_view line) {
  line.remove_prefix(lexemes::spaces(line));
  const auto* kind =
      std::ranges::find(kStatementKinds, line.substr(0, identifier_length(line)), &StatementKind::keyword);
  return kind == kStatementKinds.end() ? nullptr : kind;
}

void check_statements(const Program& program, std::string_view file) {
  if (has_model(program)) {
    // What its names mean is known only once the model is loaded.
    std::ignore = read_robot(program, file);
    std::ignore = read_requirements(program, file);
    return;
  }
  for (const StatementKind& kind : kStatementKinds) kind.check(program, file);
}

std::vector<const Statement*> statements_of(const Program& program, std::string_view keyword) {
  std::vector<const Statement*> found;
  for (const Statement& statement : program.statements) {
    if (StatementReader(statement.text).accept(keyword)) found.push_back(&statement);
  }
  return found;
}

const Statement* only_statement(const Program& program, std::string_view keyword, std::string_view file) {
  const std::vector<const Statement*> found = statements_of(program, keyword);
  if (found.size() > 1) {
    read_statement(*found[1], file, [&](const StatementReader& reader) {
      throw syntax::Fault(reader.offset(),
                          fmt::format("{} is already given on line {}", quote(keyword), found[0]->source.line));
    });
  }
  return found.empty() ? nullptr : found.front();
}

std::pair<std::string, std::string> code_and_comment(std::string_view line) {
  std::string code;
  while (!line.empty() && !line.starts_with('#')) {
    const std::optional<CodePoint> point = first_code_point(line);
    const lexemes::Length string = lexemes::string(line);
    const std::string_view piece = line.substr(0, string.value_or(point ? point->bytes : 1));
    if (string) {
      code += printable(piece);
    } else {
      code += point && is_space(point->value) ? " " : piece;
    }
    line.remove_prefix(piece.size());
  }
  code.erase(code.find_last_not_of(' ') + 1);
  return {code, printable_comment(trim(line))};
}

bool StatementReader::accept(std::string_view spellings) {
  const lexemes::Length length = lexemes::one_of(rest(), spellings);
  if (length) offset_ = offset() + *length;
  return length.has_value();
}

void StatementReader::expect(std::string_view spellings) {
  if (!accept(spellings)) fail(quote(spellings.substr(0, spellings.find(' '))));
}

void StatementReader::expect_end() const {
  if (!rest().empty()) fail("the end of the line");
}

Interval StatementReader::interval() { return syntax::to_interval(part(syntax::Part::kInterval)); }

syntax::Tokens StatementReader::expression() {
  Tokens tokens = part(syntax::Part::kExpression);
  syntax::require_arithmetic(tokens);
  return tokens;
}

std::size_t StatementReader::offset() const { return offset_ + lexemes::spaces(text_.substr(offset_)); }

void StatementReader::fail(std::string_view expected) const {
  throw syntax::Fault(offset(), lexemes::unexpected(expected, text_.substr(0, offset()), rest()));
}

void read_statement(const Statement& statement, std::string_view file,
                    const std::function<void(StatementReader& reader)>& read) {
  try {
    StatementReader reader(statement.text);
    read(reader);
  } catch (const syntax::Fault& fault) {
    throw InputError(syntax::describe(fault, file, statement.source.line, statement.text));
  }
}

}  // namespace lpcheck
