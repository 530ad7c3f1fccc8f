#include "frontends/binding/loop/plant_equations.hpp"

#include "grammar/functions.hpp"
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

class PlantAlgebra final : public syntax::Algebra {
 public:
  PlantAlgebra(PlantEquations& names, reach::Expressions& expressions) : names_(names), expressions_(expressions) {}

  Value number(const Rational& value) override { return expressions_.number(value); }
  Value variable(const syntax::Token& name) override { return names_.named(name); }
  Value apply(Operator function, Value operand) override { return expressions_.apply(function, operand); }
  Value power(Value base, Value exponent) override { return expressions_.power(base, exponent); }
  Value wrap(Value angle) override { return expressions_.wrap(angle); }

  Value apply(Operator op, Value left, Value right) override {
    switch (op) {
      case Operator::kAdd: return expressions_.add(left, right);
      case Operator::kSubtract: return expressions_.subtract(left, right);
      case Operator::kMultiply: return expressions_.multiply(left, right);
      case Operator::kDivide: return expressions_.divide(left, right);
      case Operator::kMin: return expressions_.min(left, right);
      case Operator::kMax: return expressions_.max(left, right);
      default: throw SelfCheckError("a function is defined by an operation that plants lack");
    }
  }

  [[nodiscard]] std::optional<Rational> constant(Value value) const override {
    return expressions_.is_number(value) ? std::optional(expressions_[value].number) : std::nullopt;
  }

 private:
  PlantEquations& names_;
  reach::Expressions& expressions_;
};

}  // namespace

std::string_view bundled_plant(const std::string& environment) {
  if (environment == "pendulum") return kPendulumPlant;
  if (environment == "cartpole") return kCartPolePlant;
  refuse("--env: {} has no equations to prove things about; pendulum and cartpole have, or write a plant",
         printable(environment));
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
  if (name.text == "pi")
    throw syntax::Fault(name.offset, "equations have exact numbers; define it, as in let pi = 3.14159265");
  std::vector<std::string> known = responses_;
  for (const auto& entry : plant_.names) known.push_back(entry.first);
  throw syntax::Fault(name.offset, fmt::format("unknown name {}{}", quote(name.text), suggestion(name.text, known)));
}

reach::Expr PlantEquations::expression(std::span<const syntax::Token> tokens) {
  PlantAlgebra algebra(*this, plant_.expressions);
  return syntax::compile(tokens, algebra);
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
