#include "grammar/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "grammar/expression.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::syntax {
namespace {

using Arguments = std::span<const Algebra::Value>;

template <Operator op>
Algebra::Value unary(Algebra& algebra, Arguments x) {
  return algebra.apply(op, x[0]);
}

template <Operator op>
Algebra::Value binary(Algebra& algebra, Arguments x) {
  return algebra.apply(op, x[0], x[1]);
}

Algebra::Value tangent(Algebra& algebra, Arguments x) {
  // One after the other, so that nodes are numbered alike by every compiler.
  const Algebra::Value sine = algebra.apply(Operator::kSin, x[0]);
  return algebra.apply(Operator::kDivide, sine, algebra.apply(Operator::kCos, x[0]));
}

Algebra::Value clip(Algebra& algebra, Arguments x) {
  return algebra.apply(Operator::kMin, algebra.apply(Operator::kMax, x[0], x[1]), x[2]);
}

constexpr std::array kFunctions{
    Function{"sin", 1, unary<Operator::kSin>},
    Function{"cos", 1, unary<Operator::kCos>},
    Function{"tan", 1, tangent},
    Function{"tanh", 1, unary<Operator::kTanh>},
    Function{"exp", 1, unary<Operator::kExp>},
    Function{"log", 1, unary<Operator::kLog>},
    Function{"sqrt", 1, unary<Operator::kSqrt>},
    Function{"abs", 1, unary<Operator::kAbs>},
    Function{"min", 2, binary<Operator::kMin>},
    Function{"max", 2, binary<Operator::kMax>},
    Function{"clip", 3, clip},
    Function{"wrap", 1, [](Algebra& algebra, Arguments x) { return algebra.wrap(x[0]); }},
    // Of a vector.
    Function{"sum", 1},
    Function{"norm", 1},
    // Of a simulated robot.
    Function{"sensor", 1},
    Function{"gravity", 1},
    Function{"key", 1},
    Function{"delay", 2},
    Function{"history", 2, nullptr, 2},
    Function{"body", 1},
    Function{"geom", 1},
    Function{"pair", 1},
    Function{"joint", 1},
    Function{"actuator", 1},
    Function{"site", 1},
};

Algebra::Value compile_token(const Token& token, Arguments x, Algebra& algebra) {
  switch (token.op) {
    case Op::kNumber: return algebra.number(to_number({&token, 1}));
    case Op::kName: return algebra.variable(token);
    case Op::kNegate: return token.text == "+" ? x[0] : algebra.apply(Operator::kMultiply, x[0], algebra.number(-1));
    case Op::kAdd: return binary<Operator::kAdd>(algebra, x);
    case Op::kSubtract: return binary<Operator::kSubtract>(algebra, x);
    case Op::kMultiply: return binary<Operator::kMultiply>(algebra, x);
    case Op::kDivide:
      if (algebra.constant(x[1]) == Rational(0)) throw Fault(token.offset, "this divides by zero");
      return binary<Operator::kDivide>(algebra, x);
    case Op::kPower: return algebra.power(x[0], x[1]);
    case Op::kCall: return function_of(token).define(algebra, x);
    default: return x[0];  // a parenthesis
  }
}

}  // namespace

const Function& function_of(const Token& call) {
  const auto* found = std::ranges::find(kFunctions, call.text, &Function::name);
  if (found != kFunctions.end()) return *found;
  std::vector<std::string> names;
  std::vector<std::string> terms;
  for (const Function& function : kFunctions) (function.define != nullptr ? names : terms).emplace_back(function.name);
  throw Fault(call.offset,
              fmt::format("unknown function {}; the functions are {} and {}; multiplication is written out "
                          "with *. A plant with a model also has {}",
                          quote(call.text), join(std::span(names).first(names.size() - 1), ", "), names.back(),
                          join(terms, ", ")));
}

void require_arithmetic(std::span<const Token> tokens) {
  const auto logic = std::ranges::find_if(tokens, is_logic, &Token::op);
  if (logic != tokens.end()) throw Fault(logic->offset, "expected arithmetic here, without comparisons or logic");
}

void require_scalars(std::span<const Token> tokens) {
  constexpr std::string_view kWhere = "is for requirements and for a plant with a model";
  for (const Token& token : tokens) {
    if (token.op == Op::kVector) throw Fault(token.offset, fmt::format("a vector {}", kWhere));
    if (token.op == Op::kIndex)
      throw Fault(token.offset, fmt::format("a subscript {}; quote a name that has brackets", kWhere));
    if (token.op == Op::kMember) throw Fault(token.offset, "quote a name that has a dot, as in \"base.vx\"");
    if (token.op == Op::kCall && function_of(token).define == nullptr)
      throw Fault(token.offset, fmt::format("{} is for a plant with a model", token.text));
  }
}

Algebra::Value compile(std::span<const Token> tokens, Algebra& algebra) {
  require_arithmetic(tokens);
  require_scalars(tokens);
  std::vector<Algebra::Value> stack;
  for (const Token& token : tokens) {
    const std::size_t count = operand_count(token);
    const Algebra::Value made = compile_token(token, std::span(stack).last(count), algebra);
    stack.resize(stack.size() - count);
    stack.push_back(made);
  }
  return stack.back();
}

}  // namespace lpcheck::syntax
