#include "frontends/inputs/loop/plant_equations.hpp"

#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/env/environment.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

// These are the steps of lib/env/classic_control.cpp, to which a test holds them.
constexpr std::string_view kPendulumPlant = R"(
plant {
  let torque = clip(a0, -2, 2)
  let next_speed = clip(theta_dot + 0.05*(15*sin(theta) + 3*torque), -8, 8)
  next theta = wrap(theta + 0.05*next_speed)
  next theta_dot = next_speed
}
start -3.1416 <= theta <= 3.1416 and -1 <= theta_dot <= 1
)";

constexpr std::string_view kCartPolePlant = R"(
plant {
  let force = 20*a0 - 10
  let push = (force + 0.05*theta_dot^2*sin(theta))/1.1
  let theta_acceleration = (9.8*sin(theta) - cos(theta)*push)/(0.5*(4/3 - 0.1*cos(theta)^2/1.1))
  next x = x + 0.02*x_dot
  next x_dot = x_dot + 0.02*(push - 0.05*theta_acceleration*cos(theta)/1.1)
  next theta = theta + 0.02*theta_dot
  next theta_dot = theta_dot + 0.02*theta_acceleration
}
start -0.05 <= x <= 0.05 and -0.05 <= x_dot <= 0.05 and -0.05 <= theta <= 0.05 and -0.05 <= theta_dot <= 0.05
)";

}  // namespace

std::string_view bundled_plant(const std::string& environment) {
  if (find_task(environment).name == "pendulum") return kPendulumPlant;
  if (environment == "cartpole") return kCartPolePlant;
  refuse("--env: {} has no equations to prove things about; pendulum and cartpole have, or write a plant", environment);
}

PlantEquations::PlantEquations(const PlantBlock& block, std::string_view file, const std::vector<std::string>& actions,
                               std::vector<std::string> responses)
    : plant_{.dynamics = std::vector<reach::Expr>(block.equations.size()), .period = block.period},
      responses_(std::move(responses)) {
  const auto in_line = [&](const PlantLine& line, const auto& read) {
    read_statement(line.statement, file, [&](const StatementReader& /*reader*/) {
      if (std::ranges::count(actions, line.name.text) > 0)
        throw syntax::Fault(line.name.offset, "this is the name of one of the policy's actions; choose another");
      std::erase(responses_, line.name.text);
      read();
    });
  };
  reach::Expressions& expressions = plant_.expressions;
  for (const PlantLine& line : block.equations) {
    const reach::Expr variable = expressions.variable(plant_.names.size());
    const bool is_angle =
        !block.period && line.value.back().op == syntax::Op::kCall && line.value.back().text == "wrap";
    in_line(line, [&] { plant_.names[line.name.text] = is_angle ? expressions.wrap(variable) : variable; });
  }
  for (const PlantLine& line : block.noises) {
    in_line(line, [&] { plant_.names[line.name.text] = expressions.variable(plant_.first_output()); });
    plant_.noises.push_back(line.range);
  }
  for (const std::string& action : actions) add_output(action);
  for (const PlantLine& line : block.lets) {
    lets_.push_back(line.name.text);
    std::erase(responses_, line.name.text);
  }
  for (const PlantLine& line : block.lets)
    in_line(line, [&] { plant_.names.emplace(line.name.text, expression(line.value)); });
  for (std::size_t i = 0; i < plant_.states(); ++i) {
    const PlantLine& line = block.equations[i];
    in_line(line, [&] { plant_.dynamics[i] = expression(line.value); });
    // An angle is wrapped where it is read, so a set of them stays whole as it passes half a turn.
    if (expressions[plant_.names.at(line.name.text)].kind == reach::Expressions::Kind::kWrap)
      plant_.dynamics[i] = expressions.unwrapped(plant_.dynamics[i]);
  }
}

reach::Expr PlantEquations::add_output(const std::string& name) {
  outputs_.push_back(name);
  return plant_.names[name] = plant_.expressions.variable(plant_.first_output() + outputs_.size() - 1);
}

reach::Expr PlantEquations::named(const syntax::Token& name) {
  if (const auto found = plant_.names.find(name.text); found != plant_.names.end()) return found->second;
  if (std::ranges::count(responses_, name.text) > 0) return add_output(name.text);
  if (std::ranges::count(lets_, name.text) > 0)
    throw syntax::Fault(name.offset, fmt::format("{} is used before its \"let\" defines it", print_name(name.text)));
  if (outputs_.empty() && name.text == "a0") throw syntax::Fault(name.offset, "this names an action; give --policy");
  std::vector<std::string> known = responses_;
  for (const auto& entry : plant_.names) known.push_back(entry.first);
  throw syntax::Fault(name.offset, fmt::format("unknown name {}{}", quote(name.text), suggestion(name.text, known)));
}

reach::Expr PlantEquations::call(const std::string& function, std::span<const reach::Expr> arguments) {
  static const std::map<std::string, Operator> kElementary{
      {"sin", Operator::kSin}, {"cos", Operator::kCos},   {"tanh", Operator::kTanh}, {"exp", Operator::kExp},
      {"log", Operator::kLog}, {"sqrt", Operator::kSqrt}, {"abs", Operator::kAbs}};
  reach::Expressions& expressions = plant_.expressions;
  if (function == "^") return expressions.power(arguments[0], arguments[1]);
  if (function == "min") return expressions.min(arguments[0], arguments[1]);
  if (function == "max") return expressions.max(arguments[0], arguments[1]);
  if (function == "clip") return expressions.min(expressions.max(arguments[0], arguments[1]), arguments[2]);
  if (function == "wrap") return expressions.wrap(arguments[0]);
  if (function != "tan") return expressions.apply(kElementary.at(function), arguments[0]);
  const reach::Expr sine = expressions.apply(Operator::kSin, arguments[0]);
  return expressions.divide(sine, expressions.apply(Operator::kCos, arguments[0]));
}

reach::Expr PlantEquations::operation(const syntax::Token& token, std::span<const reach::Expr> operands) {
  using syntax::Op;
  reach::Expressions& expressions = plant_.expressions;
  switch (token.op) {
    case Op::kNumber: return expressions.number(syntax::to_number({&token, 1}));
    case Op::kName: return named(token);
    case Op::kNegate: return token.text == "+" ? operands[0] : expressions.negate(operands[0]);
    case Op::kAdd: return expressions.add(operands[0], operands[1]);
    case Op::kSubtract: return expressions.subtract(operands[0], operands[1]);
    case Op::kMultiply: return expressions.multiply(operands[0], operands[1]);
    case Op::kDivide:
      if (operands[1] == expressions.number(0)) throw syntax::Fault(token.offset, "this divides by zero");
      return expressions.divide(operands[0], operands[1]);
    case Op::kCall: return call(token.text, operands);
    case Op::kGroup: return operands[0];
    default: throw syntax::Fault(token.offset, "expected arithmetic here, without comparisons or logic");
  }
}

reach::Expr PlantEquations::expression(std::span<const syntax::Token> tokens) {
  std::vector<reach::Expr> stack;
  for (const syntax::Token& token : tokens) {
    const std::size_t count = syntax::operand_count(token);
    const reach::Expr made = operation(token, std::span(stack).last(count));
    stack.resize(stack.size() - count);
    stack.push_back(made);
  }
  return stack.back();
}

std::string PlantEquations::name_part(std::span<const syntax::Token> part, std::string_view line) {
  const reach::Expr value = expression(part);
  const auto [first, last] = std::ranges::minmax(part, {}, &syntax::Token::offset);
  std::string name = printable(line.substr(first.offset, last.offset + last.text.size() - first.offset));
  for (auto open = std::ranges::count(name, '(') - std::ranges::count(name, ')'); open > 0; --open) name += ')';
  return define(name, value);
}

std::string PlantEquations::name_sum(const Linear& sum) {
  reach::Expressions& expressions = plant_.expressions;
  reach::Expr value = expressions.number(sum.constant);
  for (const Term& term : sum.terms)
    value = expressions.add(value,
                            expressions.multiply(expressions.number(term.coefficient), plant_.names.at(term.variable)));
  return define(print_linear(sum), value);
}

std::string PlantEquations::define(std::string name, reach::Expr value) {
  // A quoted name may look like any text.
  while (plant_.names.emplace(name, value).first->second != value) name += '\'';
  return name;
}

}  // namespace lpcheck
