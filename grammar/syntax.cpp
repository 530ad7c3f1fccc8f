#include "grammar/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/spirit/home/x3.hpp>

#include "grammar/caret.hpp"
#include "grammar/functions.hpp"
#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::syntax {
namespace {

namespace x3 = boost::spirit::x3;

/// Printing one level of a formula can nest twice, with a `not` and a parenthesis, and must parse again.
constexpr std::size_t kMostNesting = 2 * limits::kFormulaDepth + 2;

struct Reading {
  std::string_view line;
  bool is_linear;
  bool is_formula;
  CaretReader carets{line, is_linear};
  std::vector<Token> tokens;
  std::vector<Token> waiting;  ///< operators whose right operand is still being read
  std::size_t enclosing = 0;   ///< the waiting operators that can nest without end

  [[nodiscard]] std::size_t offset(const char* place) const { return static_cast<std::size_t>(place - line.data()); }
};

template <typename Context>
Reading& reading(const Context& context) {
  return x3::get<Reading>(context);
}

enum class Emit : std::uint8_t { kNever, kNow, kAfterOperand };

/// The one terminal of the grammar: a lexeme, which may leave a token. X3's own numeric parsers misround, and
/// its character classes are ASCII.
struct Terminal : x3::parser<Terminal> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  lexemes::Matcher match;
  std::string_view spellings;
  Emit emit;
  Op op;

  constexpr Terminal(lexemes::Matcher matcher, std::string_view words, Emit when = Emit::kNever, Op token = {})
      : match(matcher), spellings(words), emit(when), op(token) {}

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* last, const Context& context, RuleContext& /*unused*/,
             Attribute& /*unused*/) const {
    Reading& state = reading(context);
    const char* start = first + lexemes::spaces({first, last});
    const std::optional<std::size_t> length = match({start, last}, spellings);
    if (!length) return false;
    first = start + *length;
    if (emit == Emit::kNever) return true;
    Token token{op, std::string(start, first), state.offset(start)};
    if (op == Op::kMember) token.text.erase(0, 1);
    if (token.text.starts_with('"')) token.text = lexemes::unescape(token.text, token.offset);
    (emit == Emit::kNow ? state.tokens : state.waiting).push_back(std::move(token));
    return true;
  }
};

constexpr Terminal skip(std::string_view spellings) { return {lexemes::one_of, spellings}; }
constexpr Terminal token(Op op, std::string_view spellings) { return {lexemes::one_of, spellings, Emit::kNow, op}; }
constexpr Terminal token(Op op, lexemes::Matcher matcher) { return {matcher, "", Emit::kNow, op}; }
constexpr Terminal prefix(Op op, std::string_view spellings) {
  return {lexemes::one_of, spellings, Emit::kAfterOperand, op};
}

/// Fails the whole line, saying what should have come here.
struct Missing : x3::parser<Missing> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;
  std::string_view expected;

  constexpr explicit Missing(std::string_view what) : expected(what) {}

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* last, const Context& context, RuleContext& /*unused*/,
             Attribute& /*unused*/) const {
    const char* place = first + lexemes::spaces({first, last});
    const Reading& state = reading(context);
    throw Fault(state.offset(place), lexemes::unexpected(expected, {state.line.data(), place}, {place, last}));
  }
};

template <typename Parser>
constexpr auto need(const Parser& parser, std::string_view expected) {
  return parser | Missing(expected);
}

bool encloses(Op op) {
  return op == Op::kGroup || op == Op::kCall || op == Op::kVector || op == Op::kNegate || op == Op::kNot ||
         op == Op::kPower;
}

void enter(Reading& state) {
  if (encloses(state.waiting.back().op)) ++state.enclosing;
  if (state.is_linear ? state.waiting.size() > kMostNesting : state.enclosing > limits::kFormulaDepth)
    throw Fault(state.waiting.back().offset, fmt::format("nested more than {} deep", limits::kFormulaDepth));
}

void leave(Reading& state) {
  if (encloses(state.waiting.back().op)) --state.enclosing;
  state.tokens.push_back(std::move(state.waiting.back()));
  state.waiting.pop_back();
}

/// The name that was read as an operand turns out to be a function's.
void open_call(Reading& state) {
  Token& call = state.waiting.emplace_back(std::move(state.tokens.back()));
  state.tokens.pop_back();
  call.op = Op::kCall;
  function_of(call);
  enter(state);
}

void close_call(Reading& state) {
  const Token& call = state.waiting.back();
  const Function& function = function_of(call);
  if (call.count < function.arity || call.count > function.arity + function.optional) {
    throw Fault(call.offset,
                fmt::format("{} takes {}{}", call.text, function.optional > 0 ? "at least " : "",
                            counted(function.arity, "argument")) +
                    (function.optional > 0 ? fmt::format(", and at most {}", function.arity + function.optional) : ""));
  }
  leave(state);
}

constexpr auto kEnter = [](auto& context) { enter(reading(context)); };
constexpr auto kLeave = [](auto& context) { leave(reading(context)); };
constexpr auto kOpenCall = [](auto& context) { open_call(reading(context)); };
constexpr auto kCountArgument = [](auto& context) { ++reading(context).waiting.back().count; };
constexpr auto kCloseCall = [](auto& context) { close_call(reading(context)); };

[[noreturn]] void refuse_caret(const Reading& state, std::size_t caret);

/// A lookahead for `**`, or for a `^` that does not mean "and".
struct BeforePower : x3::parser<BeforePower> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* last, const Context& context, RuleContext& /*unused*/,
             Attribute& /*unused*/) const {
    const char* place = first + lexemes::spaces({first, last});
    if (place == last || *place != '^') return place != last && *place == '*';
    Reading& state = reading(context);
    const Caret meaning = state.carets.meaning(state.offset(place), state.tokens, state.waiting);
    if (meaning == Caret::kAmbiguous) refuse_caret(state, state.offset(place));
    return meaning == Caret::kPower;
  }
};

/// A lookahead for the bracket of a rule, `z0[1]`. Where that would be a number, it is an element of a vector.
struct BeforeRule : x3::parser<BeforeRule> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* last, const Context& context, RuleContext& /*unused*/,
             Attribute& /*unused*/) const {
    const std::string_view rest(first + lexemes::spaces({first, last}), last);
    if (!rest.starts_with('[')) return false;
    const lexemes::Length length = lexemes::subscript(rest);
    if (!length) return true;
    const Reading& state = reading(context);
    const auto above = std::find_if(state.waiting.rbegin(), state.waiting.rend(),
                                    [](const Token& token) { return token.op != Op::kGroup; });
    const bool is_operand = above != state.waiting.rend() && (above->op == Op::kCompare || !is_logic(above->op));
    return state.is_formula && !is_operand && !lexemes::continues_arithmetic(rest.substr(*length)) &&
           rest.substr(0, *length).find(':') == std::string_view::npos;
  }
};

/// Parses an operator and then its operand, and emits them in postfix order.
template <typename Operand>
constexpr auto applied(Op op, std::string_view spellings, const Operand& operand, std::string_view expected) {
  return prefix(op, spellings)[kEnter] >> need(operand, expected)[kLeave];
}

constexpr std::string_view kValue = "a number or a variable";
constexpr std::string_view kFormula = "a formula";

constexpr auto number = token(Op::kNumber, lexemes::number);
constexpr auto name = token(Op::kName, lexemes::name);
constexpr auto label = token(Op::kNumber, lexemes::integer) | token(Op::kName, lexemes::any_name);

const x3::rule<struct Disjunction> disjunction;
const x3::rule<struct Negation> negation;
const x3::rule<struct Sum> sum;
const x3::rule<struct Factor> factor;

const auto group = need(disjunction, "a formula or a number") >> need(skip(")"), "\")\"");
const auto rule_of = need(label, "a rule's label") >> need(skip("]"), "\"]\"");
const auto call = skip("(")[kOpenCall] >> need(sum, kValue)[kCountArgument] % skip(",") >>
                  need(skip(")"), "\")\"")[kCloseCall];
const auto listed = token(Op::kGlob, lexemes::glob) | need(sum, kValue);
const auto list = prefix(Op::kVector, "[")[kEnter] >> listed[kCountArgument] % skip(",") >>
                  need(skip("]"), "a comma or \"]\"")[kLeave];
const auto selection = token(Op::kIndex, lexemes::subscript) | token(Op::kMember, lexemes::member);
const auto assigned = name >> -call >> *selection;
const auto primary = number | token(Op::kTrue, "true None") | token(Op::kFalse, "false conflict") |
                     ((applied(Op::kGroup, "(", group, kFormula) | list) >> *selection) |
                     (name >> ((BeforeRule() >> applied(Op::kRuleOf, "[", rule_of, "")) | (-call >> *selection)));
// As on paper, -x^2 is -(x^2), and x^y^z is x^(y^z).
const auto factor_def = applied(Op::kNegate, lexemes::kSigns, factor, kValue) |
                        (primary >> -(BeforePower() >> applied(Op::kPower, "^ **", factor, kValue)));
const auto product = factor >>
                     *(applied(Op::kMultiply, "* × ·", factor, kValue) | applied(Op::kDivide, "/", factor, kValue));
const auto sum_def = product >>
                     *(applied(Op::kAdd, "+", product, kValue) | applied(Op::kSubtract, "- − –", product, kValue));
const auto chain = sum >> *applied(Op::kCompare, lexemes::kComparisons, sum, kValue);
const auto negation_def = applied(Op::kNot, "not ! ¬", negation, kFormula) | chain;
const auto conjunction = negation >> *applied(Op::kAnd, "and && & ^ ∧", negation, kFormula);
const auto disjunction_def = conjunction >> *applied(Op::kOr, "or || | ∨", conjunction, kFormula);

BOOST_SPIRIT_DEFINE(disjunction, negation, sum, factor)

const auto formula = need(disjunction, kFormula);
const auto end_point = need(token(Op::kInfinity, lexemes::infinity) | sum, "a number, -inf or inf");
const auto interval = need(token(Op::kBracket, "[ ("), "\"[\" or \"(\"") >> end_point >>
                      need(token(Op::kBracket, ","), "\",\"") >> end_point >>
                      need(token(Op::kBracket, "] )"), "\"]\" or \")\"");
const auto meta_key = need(label, "a key");

const auto statement =
    (token(Op::kRule, lexemes::before_label) >> label >> skip(":") >> formula) |
    (token(Op::kFormat, "format") >> need(token(Op::kNumber, lexemes::integer), "a format version")) |
    (token(Op::kState, "state") >> need(name, "a name") >> -(skip("in ∈") >> interval)) |
    (token(Op::kAssume, "assume") >> formula) |
    (token(Op::kNeuron, "neuron") >> need(name, "a name") >> need(skip("{"), "\"{\"")) | token(Op::kClose, "}") |
    (token(Op::kWhen, "when") >> interval >> need(skip("-> →"), "\"->\"") >> need(label, "a rule's label")) |
    (token(Op::kMeta, "meta") >> meta_key >> *(skip(".") >> meta_key) >> need(token(Op::kBracket, "="), "\"=\"") >>
     need(token(Op::kString, lexemes::string) | sum, "a number or a quoted string"));

const auto line_end = token(Op::kComment, lexemes::comment) | Terminal(lexemes::end, "");

template <typename Parser>
std::vector<Token> read_from(std::string_view line, std::size_t& offset, const Parser& parser, bool is_linear = true,
                             bool is_formula = true) {
  Reading state{line, is_linear, is_formula};
  const char* first = line.data() + offset;
  x3::parse(first, line.data() + line.size(), x3::with<Reading>(state)[parser]);
  offset = state.offset(first);
  return std::move(state.tokens);
}

template <typename Parser>
std::vector<Token> read(std::string_view line, const Parser& parser) {
  std::size_t offset = 0;
  return read_from(line, offset, parser);
}

/// Where the last operand of the tokens begins in the line.
std::size_t start_of_operand(std::span<const Token> tokens) {
  std::size_t start = tokens.back().offset;
  for (std::size_t wanted = 1; wanted > 0; tokens = tokens.first(tokens.size() - 1)) {
    wanted = wanted + operand_count(tokens.back()) - 1;
    start = std::min(start, tokens.back().offset);
  }
  return start;
}

void refuse_caret(const Reading& state, std::size_t caret) {
  constexpr std::size_t kLongestRespelt = 160;
  const std::string_view line = state.line;
  const std::size_t start = start_of_operand(state.tokens);
  std::size_t end = caret + 1;
  read_from(line, end, factor);
  const auto respelt = [&](std::string_view open, std::string_view sign, std::string_view close) {
    const bool is_whole = line.size() <= kLongestRespelt;
    return printable(trim(fmt::format(
        "{}{}{}{}{}{}{}", is_whole ? line.substr(0, start) : "... ", open, trim(line.substr(start, caret - start)),
        sign, trim(line.substr(caret + 1, end - caret - 1)), close, is_whole ? line.substr(end) : " ...")));
  };
  throw Fault(caret,
              fmt::format("this ^ could mean \"and\" or a power; for \"and\" write `{}`; {} `{}`{}",
                          respelt("", " and ", ""), state.is_linear ? "the power" : "for a power write",
                          respelt("(", "^", ")"), state.is_linear ? " is not linear, as this formula must be" : ""));
}

}  // namespace

bool is_logic(Op op) {
  return op == Op::kCompare || op == Op::kAnd || op == Op::kOr || op == Op::kNot || op == Op::kTrue ||
         op == Op::kFalse || op == Op::kRuleOf;
}

std::size_t operand_count(const Token& token) {
  switch (token.op) {
    case Op::kCall:
    case Op::kVector: return token.count;
    case Op::kNegate:
    case Op::kNot:
    case Op::kGroup:
    case Op::kIndex:
    case Op::kMember: return 1;
    case Op::kNumber:
    case Op::kName:
    case Op::kGlob:
    case Op::kTrue:
    case Op::kFalse: return 0;
    default: return 2;
  }
}

std::vector<Token> read_statement(std::string_view line) {
  return read(line,
              line_end | (need(statement, "a statement (such as state, assume, require, neuron or LABEL: FORMULA)") >>
                          need(line_end, "the end of the line")));
}

std::vector<Token> read_expression(std::string_view line) {
  return read(line, formula >> need(Terminal(lexemes::end, ""), "the end of the formula"));
}

std::vector<Token> read_part(Part part, std::string_view line, std::size_t& offset) {
  switch (part) {
    case Part::kName: return read_from(line, offset, need(name, "a name"));
    case Part::kLabel: return read_from(line, offset, need(label, "a label"));
    case Part::kInterval: return read_from(line, offset, interval);
    case Part::kLinearFormula:
    case Part::kFormula: return read_from(line, offset, formula, part == Part::kLinearFormula);
    case Part::kPlace: return read_from(line, offset, need(assigned, "a name"), false, false);
    case Part::kLinearSum:
    case Part::kExpression: break;
  }
  return read_from(line, offset, need(sum, kValue), part == Part::kLinearSum, false);
}

std::string describe(const Fault& fault, std::string_view file, std::size_t line_number, std::string_view line) {
  constexpr std::size_t kContextBytes = 100;
  const auto shown = [](std::string_view part) {
    std::string text(part);
    std::ranges::replace(text, '\t', ' ');
    return printable(text);
  };
  const auto character_start = [&](std::size_t at) {
    while (at > 0 && at < line.size() && !first_code_point(line.substr(at))) --at;
    return at;
  };
  const std::size_t place = std::min(fault.offset(), line.size());
  const std::size_t from = character_start(place - std::min(place, kContextBytes));
  const std::size_t to = std::max(place, character_start(std::min(line.size(), place + kContextBytes)));
  const std::string before = (from > 0 ? "..." : "") + shown(line.substr(from, place - from));
  // Editors number columns by character, whatever its width on a terminal. A combining mark adds none.
  std::size_t column = 1;
  for (std::size_t at = 0; at < place; ++at) {
    const auto point = first_code_point(line.substr(at));
    if (point && (point->bytes == 1 || display_width(line.substr(at, point->bytes)) > 0)) ++column;
  }
  return fmt::format("{}:{}:{}: {}\n  {}{}{}\n  {}^", printable(file), line_number, column, fault.what(), before,
                     shown(line.substr(place, to - place)), to < line.size() ? "..." : "",
                     std::string(display_width(before), ' '));
}

}  // namespace lpcheck::syntax
