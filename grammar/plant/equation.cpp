#include "grammar/plant/equation.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "grammar/lexemes.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::syntax {
namespace {

const std::map<std::string, std::size_t>& argument_counts() {
  static const std::map<std::string, std::size_t> kCounts{{"sin", 1}, {"cos", 1}, {"tan", 1},  {"tanh", 1}, {"exp", 1},
                                                          {"log", 1}, {"abs", 1}, {"sqrt", 1}, {"wrap", 1}, {"min", 2},
                                                          {"max", 2}, {"^", 2},   {"clip", 3}};
  return kCounts;
}

/// Operators of one precedence, which group to the left.
struct Level {
  Op op;
  std::string_view spellings;
  Op other_op = Op::kGroup;
  std::string_view other_spellings;
};

constexpr std::array kLevels{Level{Op::kOr, "or || | ∨"}, Level{Op::kAnd, "and && & ∧"},
                             Level{Op::kCompare, "<= >= == != < > ≤ ≥ ≠"}, Level{Op::kAdd, "+", Op::kSubtract, "- − –"},
                             Level{Op::kMultiply, "* × ·", Op::kDivide, "/"}};
constexpr std::size_t kComparisonLevel = 2;
constexpr std::size_t kSumLevel = 3;

class EquationReader {
 public:
  EquationReader(StatementReader& reader, std::size_t top_level) : reader_(reader), top_level_(top_level) {}

  Tokens read() && {
    read_level(top_level_);
    return std::move(tokens_);
  }

 private:
  std::optional<Token> take(Op op, std::string_view spellings) {
    const std::size_t offset = reader_.offset();
    const std::string_view rest = reader_.rest();
    const lexemes::Length length = lexemes::one_of(rest, spellings);
    if (!length || !reader_.accept(spellings)) return std::nullopt;
    return Token{op, std::string(rest.substr(0, *length)), offset};
  }

  /// Reads an operator's operand, and then puts the operator after it.
  template <typename Read>
  void nested(Token token, Read read_operand) {
    if (++depth_ > limits::kFormulaDepth)
      throw Fault(token.offset, fmt::format("nested more than {} deep", limits::kFormulaDepth));
    read_operand();
    --depth_;
    tokens_.push_back(std::move(token));
  }

  void read_level(std::size_t level) {
    if (level == kLevels.size()) return read_factor();
    if (const auto negation = level == kComparisonLevel ? take(Op::kNot, "not ! ¬") : std::nullopt)
      return nested(*negation, [&] { read_level(level); });
    const Level& row = kLevels[level];
    for (read_level(level + 1);;) {
      std::optional<Token> sign = take(row.op, row.spellings);
      if (!sign) sign = take(row.other_op, row.other_spellings);
      if (!sign) return;
      read_level(level + 1);
      tokens_.push_back(*sign);
    }
  }

  /// As on paper, -x^2 is -(x^2), and x^y^z is x^(y^z).
  void read_factor() {
    if (const auto sign = take(Op::kNegate, "- − – +")) return nested(*sign, [&] { read_factor(); });
    read_primary();
    if (const auto power = take(Op::kCall, "^ **")) nested({Op::kCall, "^", power->offset}, [&] { read_factor(); });
  }

  void read_primary() {
    if (const lexemes::Length length = lexemes::number(reader_.rest()))
      return tokens_.push_back(take(Op::kNumber, reader_.rest().substr(0, *length)).value());
    if (const auto group = take(Op::kGroup, "(")) {
      nested(*group, [&] { read_level(top_level_); });
      return reader_.expect(")");
    }
    if (top_level_ < kSumLevel) {
      if (const auto truth = take(Op::kTrue, "true")) return tokens_.push_back(*truth);
      if (const auto truth = take(Op::kFalse, "false")) return tokens_.push_back(*truth);
    }
    if (!lexemes::name(reader_.rest())) reader_.fail("a number or a variable");
    const Token name = reader_.name();
    if (reader_.accept("(")) return read_call(name);
    tokens_.push_back(name);
    if (const auto rule = top_level_ < kSumLevel ? take(Op::kRuleOf, "[") : std::nullopt) {
      nested(*rule, [&] { tokens_.push_back(reader_.label()); });
      reader_.expect("]");
    }
  }

  void read_call(const Token& function) {
    const auto known = argument_counts().find(function.text);
    if (known == argument_counts().end()) {
      throw Fault(function.offset,
                  "the functions are sin, cos, tan, tanh, exp, log, sqrt, abs, min, max, clip and wrap; "
                  "multiplication is written out with *");
    }
    nested({Op::kCall, function.text, function.offset}, [&] {
      const std::size_t outer_level = std::exchange(top_level_, kSumLevel);
      std::size_t arguments = 0;
      for (; arguments == 0 || reader_.accept(","); ++arguments) read_level(kSumLevel);
      reader_.expect(")");
      if (arguments != known->second)
        throw Fault(function.offset, fmt::format("{} takes {}", function.text, counted(known->second, "argument")));
      top_level_ = outer_level;
    });
  }

  StatementReader& reader_;
  /// What parentheses may hold.
  std::size_t top_level_;
  std::size_t depth_ = 0;
  Tokens tokens_;
};

}  // namespace

Tokens read_equation_side(StatementReader& reader) { return EquationReader(reader, kSumLevel).read(); }
Tokens read_nonlinear_formula(StatementReader& reader) { return EquationReader(reader, 0).read(); }

std::size_t operand_count(const Token& token) {
  if (token.op == Op::kCall) return argument_counts().at(token.text);
  if (token.op == Op::kNegate || token.op == Op::kNot || token.op == Op::kGroup) return 1;
  return token.op == Op::kNumber || token.op == Op::kName || token.op == Op::kTrue || token.op == Op::kFalse ? 0 : 2;
}

Formula to_formula(std::span<const Token> tokens, const Scope& scope,
                   const std::function<std::string(std::span<const Token> part)>& name_part) {
  struct Operand {
    std::size_t first_token;
    std::size_t first_linear;
    bool varies = false;
    bool is_formula = false;
  };
  std::vector<Operand> stack;
  Tokens linear;
  std::map<std::size_t, std::span<const Token>> parts;  // by the offset of their operator
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const std::span<const Operand> operands = std::span(stack).last(operand_count(token));
    Operand made = operands.empty() ? Operand{i, linear.size()} : operands.front();
    made.varies = token.op == Op::kName || std::ranges::any_of(operands, &Operand::varies);
    made.is_formula = std::ranges::any_of(operands, &Operand::is_formula);
    const bool is_nonlinear = token.op == Op::kCall || (token.op == Op::kDivide && operands[1].varies) ||
                              (token.op == Op::kMultiply && operands[0].varies && operands[1].varies);
    if (is_nonlinear && made.is_formula)
      throw Fault(token.offset, "this takes numbers, not formulas; join formulas with \"and\" or \"or\"");
    if (is_nonlinear) {
      parts[token.offset] = tokens.subspan(made.first_token, i + 1 - made.first_token);
      linear.resize(made.first_linear);
      made.varies = true;
    }
    linear.push_back(is_nonlinear ? Token{Op::kName, "", token.offset} : token);
    for (const Op op : {Op::kCompare, Op::kRuleOf, Op::kTrue, Op::kFalse}) made.is_formula |= token.op == op;
    stack.resize(stack.size() - operands.size());
    stack.push_back(made);
  }
  const auto variable = [&](const Token& token) {
    return parts.contains(token.offset) ? name_part(parts.at(token.offset)) : scope.variable(token);
  };
  return to_formula(linear, {variable, scope.rule});
}

}  // namespace lpcheck::syntax
