#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// The first stage of parsing: one line of text to its tokens in postfix order, with no meaning attached.
namespace lpcheck::syntax {

enum class Op : std::uint8_t {
  // Operands
  kNumber,
  kName,
  kString,
  kTrue,
  kFalse,
  kInfinity,
  kGlob,  ///< as the `la_*` of `[la_*]`
  // Operators, after their operands
  kRuleOf,
  kVector,
  kIndex,   ///< its text is the subscript, as `[2]` or `[0:2]`
  kMember,  ///< its text is the name after the dot
  kCall,    ///< its text is the name of a function of grammar/functions.hpp
  kNegate,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kCompare,
  kNot,
  kAnd,
  kOr,
  kGroup,
  // Parts of statements
  kBracket,
  kComment,
  // Statements, before their parts
  kFormat,
  kState,
  kAssume,
  kNeuron,
  kClose,
  kRule,
  kWhen,
  kMeta,
};

struct Token {
  Op op;
  std::string text;       ///< as written, but strings are unescaped
  std::size_t offset;     ///< in bytes from the start of the line
  std::size_t count = 0;  ///< the arguments of a call, or the elements of a vector
};

using Tokens = std::vector<Token>;

/// Whether it gives a formula.
bool is_logic(Op op);
std::size_t operand_count(const Token& token);

/// A fault at a place in the current line. The caller adds the file, the line and the caret.
class Fault : public std::runtime_error {
 public:
  Fault(std::size_t offset, const std::string& cause) : std::runtime_error(cause), offset_(offset) {}
  [[nodiscard]] std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

/// No token for a blank line. A comment is the last token.
std::vector<Token> read_statement(std::string_view line);
/// Arithmetic and logic share one grammar, so that the parser never backtracks at a parenthesis.
std::vector<Token> read_expression(std::string_view line);

/// All expressions have one grammar. A part that is linear is read with that in mind where `^` could be a power, and is
/// held to it by the second stage. A place is what stands before `=` or `+=`.
enum class Part : std::uint8_t { kName, kLabel, kInterval, kLinearFormula, kLinearSum, kFormula, kExpression, kPlace };
/// Reads one part of a statement from `offset` on, and moves that past it.
std::vector<Token> read_part(Part part, std::string_view line, std::size_t& offset);

/// The message for a fault: `file:line:column: cause`, the line itself, and a caret under the place.
std::string describe(const Fault& fault, std::string_view file, std::size_t line_number, std::string_view line);

}  // namespace lpcheck::syntax
