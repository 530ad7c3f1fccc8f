// A caret has one reading unless it stands between two comparisons. There, `a <= b ^ c <= d` is both a conjunction and
// a chain around a power, and to take the wrong one changes a claim without a word. So one is taken only where the
// other is no claim that anybody makes:
//
//   x <= 1 ^ y >= 2       "and", since a chain runs one way
//   x <= 1 ^ y <= 2       "and" in a linear formula, which has no powers; ambiguous in any other
//   1 <= x^2 + y^2 <= 4   a power; ambiguous in a linear formula, whose writer did not mean "and"
#include "grammar/caret.hpp"

#include <algorithm>

#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"

namespace lpcheck::syntax {
namespace {

/// 1 for < and <=, -1 for > and >=, and otherwise 0.
int direction(std::string_view comparison) {
  return (lexemes::one_of(comparison, "< ≤") ? 1 : 0) - (lexemes::one_of(comparison, "> ≥") ? 1 : 0);
}

std::string_view after_spaces(std::string_view text) { return text.substr(lexemes::spaces(text)); }

/// Bounds of 0 and 1 are common, and powers of them or to them are not.
bool is_zero_or_one(std::string_view number) {
  if (number.find('.') != std::string_view::npos) number = number.substr(0, number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.remove_suffix(1);
  return number.empty() || number == "0" || number == "1";
}

/// Whether what follows a caret starts with a likely exponent. In `x ^ 2*y`, the spaces show a coefficient.
bool starts_with_exponent(std::string_view text) {
  const bool is_apart = lexemes::spaces(text) > 0;
  text = after_spaces(text);
  text = after_spaces(text.substr(lexemes::one_of(text, lexemes::kSigns).value_or(0)));
  const lexemes::Length length = lexemes::number(text);
  if (!length || is_zero_or_one(text.substr(0, *length))) return false;
  return !is_apart || !lexemes::one_of(text.substr(*length), "* /");
}

bool has_name_since(std::size_t start, std::span<const Token> read) {
  const auto found = std::find_if(read.rbegin(), read.rend(),
                                  [&](const Token& token) { return token.op == Op::kName || token.offset < start; });
  return found != read.rend() && found->offset >= start;
}

bool ends_with_formula(std::span<const Token> read) {
  return is_logic(std::find_if(read.rbegin(), read.rend(), [](const Token& t) { return t.op != Op::kGroup; })->op);
}

std::size_t depth_after(std::string_view sign, std::size_t depth) {
  return lexemes::one_of(sign, "( [") ? depth + 1 : lexemes::one_of(sign, ") ]") ? depth - 1 : depth;
}

auto member_or_subscript(std::string_view text) {
  return lexemes::member(text) ? lexemes::member(text) : lexemes::subscript(text);
}

}  // namespace

Caret CaretReader::meaning(std::size_t caret, std::span<const Token> read, std::span<const Token> waiting) {
  if (ends_with_formula(read)) {
    // `(x < 1)^2` is meant as a power, and is refused as one.
    const bool is_raised = !is_linear_ && !is_spaced(caret, 1) && starts_with_exponent(line_.substr(caret + 1));
    return is_raised ? Caret::kPower : Caret::kAnd;
  }
  const auto above = std::find_if(waiting.rbegin(), waiting.rend(), [](const Token& token) {
    return is_logic(token.op) || token.op == Op::kGroup || token.op == Op::kCall || token.op == Op::kVector;
  });
  if (above == waiting.rend() || above->op != Op::kCompare) return Caret::kPower;
  const std::size_t start = above + 1 == waiting.rend() ? 0 : (above + 1)->offset;
  // The usual `x <= 1 ^ y <= 2` of a rule needs no look ahead.
  if (is_linear_ && is_spaced(caret, 1) && identifier_length(after_spaces(line_.substr(caret + 1))) > 0 &&
      has_name_since(start, read))
    return Caret::kAnd;
  Ahead& ahead = ahead_[above->offset];
  if (ahead.end <= caret) ahead = look_ahead(caret);
  if (ahead.has_formula) return ahead.last_caret == caret ? Caret::kAnd : Caret::kPower;
  if (ahead.comparison.empty()) return Caret::kPower;
  return between_comparisons(caret, read, *above, start, ahead);
}

Caret CaretReader::between_comparisons(std::size_t caret, std::span<const Token> read, const Token& comparison,
                                       std::size_t start, const Ahead& ahead) const {
  const Token& base = read.back();
  const bool is_tight = !is_spaced(caret, 1);
  const bool binds_tighter = is_tight && is_spaced(comparison.offset, comparison.text.size());
  const bool raises_to_number = base.op != Op::kNumber && starts_with_exponent(line_.substr(caret + 1));
  const bool only_numbers_follow = ahead.last_name < caret;
  if (raises_to_number && (binds_tighter || only_numbers_follow)) return is_linear_ ? Caret::kAmbiguous : Caret::kPower;

  const bool is_chain = direction(comparison.text) * direction(ahead.comparison) > 0;
  if (!is_linear_) {
    const bool has_rival = (is_tight ? ahead.last_caret : ahead.last_spaced_caret) > caret;
    return is_chain || binds_tighter || has_rival ? Caret::kAmbiguous : Caret::kAnd;
  }
  const bool suggests_power = raises_to_number || only_numbers_follow || !has_name_since(start, read) ||
                              (binds_tighter && !(base.op == Op::kNumber && is_zero_or_one(base.text)));
  return is_chain && suggests_power ? Caret::kAmbiguous : Caret::kAnd;
}

CaretReader::Ahead CaretReader::look_ahead(std::size_t caret) const {
  using lexemes::one_of;
  Ahead ahead;
  std::size_t depth = 0;
  bool has_calculated = false;
  for (std::size_t at = caret; ahead.comparison.empty() || ahead.last_name <= ahead.end;) {
    at += lexemes::spaces(line_.substr(at));
    const std::string_view rest = line_.substr(at);
    // After a comparison, its other side tells whether it compares only numbers.
    const bool is_first_side = ahead.comparison.empty();
    if (is_first_side) ahead.end = at;
    if (const auto number = lexemes::number(rest)) {
      at += *number;
    } else if (const auto name = lexemes::name(rest)) {
      ahead.last_name = at;
      at += *name;
      const std::string_view after = after_spaces(line_.substr(at));
      const auto subscript = lexemes::subscript(after);
      const bool is_element =
          subscript && (has_calculated || !is_first_side || lexemes::continues_arithmetic(after.substr(*subscript)));
      if (after.starts_with('[') && !is_element) {
        if (is_first_side) ahead.end = line_.size() - after.size();
        ahead.has_formula = is_first_side;
        return ahead;
      }
    } else if (const auto selection = member_or_subscript(rest)) {
      at += *selection;
    } else if (const auto comparison = one_of(rest, lexemes::kComparisons); comparison && depth == 0) {
      if (is_first_side) ahead.comparison = rest.substr(0, *comparison);
      at += *comparison;
    } else if (comparison || one_of(rest, "not ! ¬ true None false conflict")) {
      ahead.has_formula = is_first_side;
      return ahead;
    } else if (rest.starts_with('^') && depth == 0) {
      if (!is_first_side && is_spaced(at, 1)) return ahead;
      if (is_first_side) ahead.last_caret = at;
      if (is_spaced(at, 1)) ahead.last_spaced_caret = at;
      ++at;
    } else if (const auto sign = one_of(rest, depth > 0 ? "( ) [ ] , ^ + - − – * × · /" : "( [ + - − – * × · /")) {
      depth = depth_after(rest, depth);
      has_calculated |= !one_of(rest, "( )");
      at += *sign;
    } else {
      return ahead;
    }
  }
  return ahead;
}

bool CaretReader::is_spaced(std::size_t offset, std::size_t length) const {
  const bool before = offset > 0 && (line_[offset - 1] == ' ' || line_[offset - 1] == '\t');
  return before || lexemes::spaces(line_.substr(offset + length)) > 0;
}

}  // namespace lpcheck::syntax
