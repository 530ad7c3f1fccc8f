#include "frontends/binding/robot/arithmetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "grammar/expression.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

// Unlike the library's, these keep what is no number, so that it cannot pass unseen.
double lesser(double a, double b) { return a < b || std::isnan(a) ? a : b; }
double greater(double a, double b) { return a > b || std::isnan(a) ? a : b; }

template <Relation relation>
double compared(double left, double right) {
  const int sign = left < right ? -1 : left > right ? 1 : 0;
  return !std::isunordered(left, right) && holds(relation, sign) ? 1 : 0;
}

/// Whether it holds, and by how much.
std::pair<Calculation::Function, Calculation::Function> functions_of(Relation relation) {
  using enum Relation;
  const auto above = [](double a, double b) { return a - b; };
  const auto below = [](double a, double b) { return b - a; };
  switch (relation) {
    case kLess: return {compared<kLess>, below};
    case kLessEqual: return {compared<kLessEqual>, below};
    case kGreater: return {compared<kGreater>, above};
    case kGreaterEqual: return {compared<kGreaterEqual>, above};
    case kEqual: return {compared<kEqual>, [](double a, double b) { return -std::abs(a - b); }};
    case kNotEqual: break;
  }
  return {compared<kNotEqual>, [](double a, double b) { return std::abs(a - b); }};
}

std::string without_outer_parentheses(const std::string& text) {
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

RobotArithmetic::RobotArithmetic(Calculation& calculation,
                                 std::function<Registers(std::span<const syntax::Token> term)> lookup)
    : calculation_(calculation), lookup_([lookup = std::move(lookup)](std::span<const syntax::Token> term) {
        syntax::Elements elements;
        for (const Register each : lookup(term))
          elements.push_back({{syntax::Op::kName, std::to_string(each), term.back().offset}});
        return elements;
      }) {}

Registers RobotArithmetic::values_of(std::span<const syntax::Token> expression) {
  syntax::require_arithmetic(expression);
  Registers values;
  for (const syntax::Tokens& element : syntax::elements_of(expression, lookup_))
    values.push_back(syntax::compile(element, *this));
  return values;
}

Formula RobotArithmetic::formula_of(std::span<const syntax::Token> tokens) {
  const syntax::Tokens scalar = syntax::scalar_formula(tokens, lookup_);
  // Each side of a comparison becomes one register, so that it is computed just as it was written.
  syntax::Tokens sides;
  std::vector<std::span<const syntax::Token>> open{scalar};
  while (!open.empty()) {
    const std::span<const syntax::Token> part = open.back();
    open.pop_back();
    if (part.back().op == syntax::Op::kRuleOf)
      throw syntax::Fault(part.back().offset, "expected a comparison here; a plant with a model has no rules to name");
    if (std::ranges::none_of(part, syntax::is_logic, &syntax::Token::op)) {
      sides.push_back({syntax::Op::kName, std::to_string(syntax::compile(part, *this)), part.front().offset});
      continue;
    }
    if (!syntax::is_logic(part.back().op) && part.back().op != syntax::Op::kGroup) syntax::require_arithmetic(part);
    sides.push_back(part.back());
    std::ranges::copy(syntax::operands_of(part), std::back_inserter(open));
  }
  std::ranges::reverse(sides);
  return syntax::to_formula(sides, {[](const syntax::Token& name) { return name.text; }});
}

RunCondition RobotArithmetic::condition_of(const Atom& atom, std::vector<RobotRequirement::Comparison>& shown) {
  const auto side = [&](const Linear& sum) { return variable({syntax::Op::kName, sum.terms.at(0).variable}); };
  const Register left = side(atom.left);
  const Register right = side(atom.right);
  const auto [value, limit] = calculation_.constant(left) ? std::pair(right, left) : std::pair(left, right);
  shown.push_back({without_outer_parentheses(label_of(value).text), value, limit});
  const auto [truth, margin] = functions_of(atom.relation);
  return {calculation_.apply(truth, left, right), calculation_.apply(margin, left, right)};
}

RunCondition RobotArithmetic::condition_of(const Formula& formula, std::vector<RobotRequirement::Comparison>& shown) {
  using enum Formula::Kind;
  if (formula.kind == kAtom) return condition_of(formula.atom, shown);
  if (formula.kind == kTrue) return {number(1.0), number(HUGE_VAL)};
  if (formula.kind == kFalse) return {number(0.0), number(-HUGE_VAL)};
  if (formula.kind == kNot) {
    const Formula& operand = formula.operands.front();
    if (operand.kind == kAtom)
      return condition_of(Atom{operand.atom.left, negated(operand.atom.relation), operand.atom.right}, shown);
    if (operand.kind == kNot) return condition_of(operand.operands.front(), shown);
    Formula dual{operand.kind == kAnd ? kOr : operand.kind == kOr ? kAnd : operand.kind == kTrue ? kFalse : kTrue};
    std::ranges::transform(operand.operands, std::back_inserter(dual.operands), negation);
    return condition_of(dual, shown);
  }
  const Calculation::Function joined = formula.kind == kAnd ? lesser : greater;
  RunCondition all = condition_of(formula.operands.front(), shown);
  for (const Formula& operand : std::span(formula.operands).subspan(1)) {
    const RunCondition next = condition_of(operand, shown);
    all = {calculation_.apply(joined, all.holds, next.holds), calculation_.apply(joined, all.margin, next.margin)};
  }
  return all;
}

Register RobotArithmetic::labelled(Register value, Label label) {
  constexpr std::size_t kLongestText = 60;
  if (label.text.size() > kLongestText) label.text = label.name() + ", ...";
  if (const std::optional<double> known = calculation_.constant(value)) label = {.text = fmt::format("{:.6g}", *known)};
  labels_[value] = std::move(label);
  return value;
}

Register RobotArithmetic::input(Label label) { return labelled(calculation_.input(), std::move(label)); }

Register RobotArithmetic::number(double value) { return labelled(calculation_.number(value), {}); }

Register RobotArithmetic::renamed(Register value, Label label) {
  return labelled(calculation_.apply([](double x, double /*unused*/) { return x; }, value, value), std::move(label));
}

Register RobotArithmetic::delayed(Register now, Register is_now, Register earlier) {
  const Register passed = calculation_.apply([](double x, double passes) { return passes == 1 ? x : 0; }, now, is_now);
  return labelled(calculation_.apply([](double a, double b) { return a + b; }, passed, earlier), label_of(now));
}

Register RobotArithmetic::function_of(std::string_view name, Calculation::Function function, Register operand) {
  const Label& inner = label_of(operand);
  return labelled(calculation_.apply(function, operand, operand),
                  {fmt::format("{}_{}", name, inner.stem), inner.element,
                   fmt::format("{}({})", name, without_outer_parentheses(inner.text)), inner.is_derived});
}

Register RobotArithmetic::combined(std::string_view pattern, Calculation::Function function, Register left,
                                   Register right) {
  Label label = label_of(calculation_.constant(left) ? right : left);
  label.text = fmt::format(fmt::runtime(pattern), label_of(left).text, label_of(right).text);
  label.is_derived = true;
  return labelled(calculation_.apply(function, left, right), std::move(label));
}

Register RobotArithmetic::apply(Operator function, Register operand) {
  switch (function) {
    case Operator::kSin:
      return function_of(
          "sin", [](double x, double) { return std::sin(x); }, operand);
    case Operator::kCos:
      return function_of(
          "cos", [](double x, double) { return std::cos(x); }, operand);
    case Operator::kTanh:
      return function_of(
          "tanh", [](double x, double) { return std::tanh(x); }, operand);
    case Operator::kExp:
      return function_of(
          "exp", [](double x, double) { return std::exp(x); }, operand);
    case Operator::kLog:
      return function_of(
          "log", [](double x, double) { return std::log(x); }, operand);
    case Operator::kSqrt:
      return function_of(
          "sqrt", [](double x, double) { return std::sqrt(x); }, operand);
    case Operator::kAbs:
      return function_of(
          "abs", [](double x, double) { return std::abs(x); }, operand);
    default: throw SelfCheckError("a function of the language is missing from a robot's plant");
  }
}

Register RobotArithmetic::apply(Operator op, Register left, Register right) {
  switch (op) {
    case Operator::kAdd:
      return combined(
          "({} + {})", [](double a, double b) { return a + b; }, left, right);
    case Operator::kSubtract:
      return combined(
          "({} - {})", [](double a, double b) { return a - b; }, left, right);
    case Operator::kMultiply:
      return combined(
          "({}*{})", [](double a, double b) { return a * b; }, left, right);
    case Operator::kDivide:
      return combined(
          "({}/{})", [](double a, double b) { return a / b; }, left, right);
    case Operator::kMin: return combined("min({}, {})", lesser, left, right);
    case Operator::kMax: return combined("max({}, {})", greater, left, right);
    default: throw SelfCheckError("an operation of the language is missing from a robot's plant");
  }
}

Register RobotArithmetic::power(Register base, Register exponent) {
  return combined(
      "({}^{})", [](double a, double b) { return b == 2 ? a * a : std::pow(a, b); }, base, exponent);
}

Register RobotArithmetic::wrap(Register angle) {
  return function_of(
      "wrap", [](double x, double) { return std::remainder(x, 2 * std::numbers::pi); }, angle);
}

std::optional<Rational> RobotArithmetic::constant(Register value) const {
  const std::optional<double> known = calculation_.constant(value);
  return known && std::isfinite(*known) ? std::optional(Rational::of_binary(*known)) : std::nullopt;
}

}  // namespace lpcheck
