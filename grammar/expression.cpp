#include "grammar/expression.hpp"

#include <algorithm>

#include "grammar/functions.hpp"
#include "grammar/names.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::syntax {
namespace {

using Kind = Formula::Kind;
using Spelling = Formula::Spelling;

constexpr std::string_view kWhereNonlinear =
    "functions and powers are for observations, plants and requirements about trajectories";

struct Value {
  std::size_t offset = 0;
  bool is_formula = false;
  Linear sum;
  Formula formula;
  std::size_t depth = 0;
  /// The operator that made the formula, until a parenthesis closes it. The same operator extends it.
  Op made_by = Op::kGroup;
};

Relation to_relation(const std::string& sign) {
  if (sign == "<") return Relation::kLess;
  if (sign == ">") return Relation::kGreater;
  if (sign == "<=" || sign == "≤") return Relation::kLessEqual;
  if (sign == ">=" || sign == "≥") return Relation::kGreaterEqual;
  return sign == "==" ? Relation::kEqual : Relation::kNotEqual;
}

Rational read_number(const Token& token) {
  std::string text = token.text;
  if (const auto minus = text.find("−"); minus != std::string::npos) text.replace(minus, sizeof("−") - 1, "-");
  try {
    if (const auto number = Rational::parse(text)) return *number;
  } catch (const InputError& error) {
    throw Fault(token.offset, error.what());
  }
  throw Fault(token.offset, "not a number");
}

class Evaluator {
 public:
  explicit Evaluator(const Scope& scope) : scope_(scope) {}

  Value run(std::span<const Token> tokens) {
    require_scalars(tokens);
    for (const Token& token : tokens) {
      if (token.op == Op::kCall)
        throw Fault(token.offset, fmt::format("{} is not linear; {}", token.text, kWhereNonlinear));
      if (token.op == Op::kPower) {
        throw Fault(token.offset, fmt::format("a power is not linear{}; {}",
                                              token.text == "^" ? ", and ^ means \"and\" only between formulas" : "",
                                              kWhereNonlinear));
      }
    }
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (i + 2 < tokens.size() && tokens[i + 2].op == Op::kRuleOf) {
        if (!scope_.rule)
          throw Fault(tokens[i + 2].offset,
                      "only a query or a requirement can name a rule; quote a name that has brackets");
        // If this threw inside the braces below, GCC 12 would destroy the members before it twice.
        Formula rule = scope_.rule(tokens[i], tokens[i + 1]);
        stack_.push_back({.offset = tokens[i].offset, .is_formula = true, .formula = std::move(rule)});
        i += 2;
      } else {
        apply(tokens[i]);
      }
      check_limits(stack_.back(), tokens[i]);
    }
    return std::move(stack_.back());
  }

  static void need_formula(const Value& value) {
    if (!value.is_formula) throw Fault(value.offset, "expected a comparison here, such as x <= 1");
  }
  static void need_sum(const Value& value) {
    if (value.is_formula) throw Fault(value.offset, "expected a number or a variable here, found a formula");
  }

 private:
  static void check_limits(const Value& value, const Token& token) {
    if (value.depth > limits::kFormulaDepth) {
      throw Fault(token.offset, fmt::format("nested more than {} deep", limits::kFormulaDepth));
    }
    const auto fits = [](const Term& term) { return term.coefficient.within_limits(); };
    if (!value.sum.constant.within_limits() || !std::ranges::all_of(value.sum.terms, fits)) {
      throw Fault(token.offset, fmt::format("a number has more than {} digits", limits::kDigits));
    }
  }

  void apply(const Token& token) {
    switch (token.op) {
      case Op::kNumber: stack_.push_back({.offset = token.offset, .sum = Linear::of(read_number(token))}); break;
      case Op::kName: stack_.push_back({.offset = token.offset, .sum = Linear::of(scope_.variable(token))}); break;
      case Op::kTrue:
      case Op::kFalse:
        stack_.push_back({.offset = token.offset, .is_formula = true, .formula = constant(token.op == Op::kTrue)});
        if (token.text == "None" || token.text == "conflict") stack_.back().formula.spelling = Spelling::kPaper;
        break;
      case Op::kNegate:
      case Op::kNot:
      case Op::kGroup: apply_unary(token, stack_.back()); break;
      default: {
        Value right = std::move(stack_.back());
        stack_.pop_back();
        if (token.op == Op::kCompare) {
          compare(token, stack_.back(), right);
        } else if (token.op == Op::kAnd || token.op == Op::kOr) {
          connect(token, stack_.back(), std::move(right));
        } else {
          calculate(token, stack_.back(), right);
        }
      }
    }
  }

  static void apply_unary(const Token& token, Value& value) {
    if (token.op == Op::kNegate) {
      need_sum(value);
      if (token.text != "+") value.sum = value.sum.times(-1);
    } else if (token.op == Op::kNot) {
      need_formula(value);
      value.formula = negation(std::move(value.formula));
      ++value.depth;
    } else if (value.formula.kind == Kind::kAtom) {
      value.formula.spelling = Spelling::kPaper;
    }
    value.offset = token.offset;
    value.made_by = Op::kGroup;
  }

  static void calculate(const Token& token, Value& left, const Value& right) {
    need_sum(left);
    need_sum(right);
    const bool constant_right = right.sum.terms.empty();
    if (token.op == Op::kAdd || token.op == Op::kSubtract) {
      left.sum.add(right.sum, token.op == Op::kAdd ? 1 : -1);
    } else if (token.op == Op::kDivide) {
      if (!constant_right || right.sum.constant == 0)
        throw Fault(right.offset, "a divisor must be a non-zero constant");
      left.sum = left.sum.times(1 / right.sum.constant);
    } else {
      if (!constant_right && !left.sum.terms.empty()) throw Fault(token.offset, "a product of variables is not linear");
      left.sum = constant_right ? left.sum.times(right.sum.constant) : right.sum.times(left.sum.constant);
    }
  }

  static void compare(const Token& token, Value& left, const Value& right) {
    need_sum(right);
    const Relation relation = to_relation(token.text);
    if (left.made_by != Op::kCompare) {
      need_sum(left);
      left = {left.offset, true, {}, comparison({left.sum, relation, right.sum}), 0, Op::kCompare};
      return;
    }
    if (left.formula.kind == Kind::kAtom) {
      left.formula = {.kind = Kind::kAnd, .spelling = Spelling::kChain, .operands = {left.formula}};
    }
    const Atom previous = left.formula.operands.back().atom;
    const bool rising = holds(relation, -1);
    if (rising == holds(relation, 1) || rising != holds(previous.relation, -1) ||
        rising == holds(previous.relation, 1)) {
      throw Fault(token.offset, "a chain of comparisons must run one way, with < and <= or with > and >=");
    }
    left.formula.operands.push_back(comparison({previous.right, relation, right.sum}));
  }

  static void connect(const Token& token, Value& left, Value right) {
    need_formula(left);
    need_formula(right);
    if (left.made_by != token.op) {
      Formula list{.kind = token.op == Op::kAnd ? Kind::kAnd : Kind::kOr,
                   .spelling = token.text == "^" ? Spelling::kPaper : Spelling::kPlain};
      list.operands.push_back(std::move(left.formula));
      left.formula = std::move(list);
      left.made_by = token.op;
      ++left.depth;
    }
    left.formula.operands.push_back(std::move(right.formula));
    left.depth = std::max(left.depth, right.depth + 1);
  }

  const Scope& scope_;
  std::vector<Value> stack_;
};

std::optional<Bound> to_bound(std::span<const Token> tokens, bool closed, bool is_low) {
  const Token& first = tokens.front();
  if (first.op != Op::kInfinity) return Bound{to_number(tokens), closed};
  const bool negative = first.text.starts_with('-') || first.text.starts_with("−") || first.text.starts_with("–");
  if (negative != is_low) throw Fault(first.offset, "the interval is empty");
  return std::nullopt;
}

}  // namespace

Formula to_formula(std::span<const Token> tokens, const Scope& scope) {
  Value value = Evaluator(scope).run(tokens);
  Evaluator::need_formula(value);
  return std::move(value.formula);
}

Formula to_formula(std::span<const Token> tokens, const Scope& scope,
                   const std::function<std::string(std::span<const Token> part)>& name_part) {
  require_scalars(tokens);
  struct Operand {
    std::size_t first_token;
    std::size_t first_linear;
    bool varies = false;
    bool is_formula = false;
  };
  std::vector<Operand> stack;
  Tokens linear;
  // The name that stands for a part counts them from 1. Its offset would not do, as a vector's elements share theirs.
  std::vector<std::span<const Token>> parts;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const std::span<const Operand> operands = std::span(stack).last(operand_count(token));
    Operand made = operands.empty() ? Operand{i, linear.size()} : operands.front();
    made.varies = token.op == Op::kName || std::ranges::any_of(operands, &Operand::varies);
    made.is_formula = std::ranges::any_of(operands, &Operand::is_formula);
    const bool is_nonlinear = token.op == Op::kCall || token.op == Op::kPower ||
                              (token.op == Op::kDivide && operands[1].varies) ||
                              (token.op == Op::kMultiply && operands[0].varies && operands[1].varies);
    if (is_nonlinear && made.is_formula)
      throw Fault(token.offset, "this takes numbers, not formulas; join formulas with \"and\" or \"or\"");
    if (is_nonlinear) {
      parts.push_back(tokens.subspan(made.first_token, i + 1 - made.first_token));
      linear.resize(made.first_linear);
      made.varies = true;
    }
    linear.push_back(is_nonlinear ? Token{Op::kName, "", token.offset, parts.size()} : token);
    made.is_formula |= is_logic(token.op);
    stack.resize(stack.size() - operands.size());
    stack.push_back(made);
  }
  const auto variable = [&](const Token& token) {
    return token.count > 0 ? name_part(parts.at(token.count - 1)) : scope.variable(token);
  };
  return to_formula(linear, {variable, scope.rule});
}

Linear to_linear(std::span<const Token> tokens, const Scope& scope) {
  Value value = Evaluator(scope).run(tokens);
  Evaluator::need_sum(value);
  return std::move(value.sum);
}

Rational to_number(std::span<const Token> tokens) {
  const Scope no_variables{.variable = [](const Token& token) -> std::string {
    throw Fault(token.offset, fmt::format("expected a number, found the name {}{}", quote(token.text),
                                          token.text == "pi" ? " (write it out, as 3.1416)" : ""));
  }};
  return to_linear(tokens, no_variables).constant;
}

std::string to_label(const Token& token) {
  if (token.op != Op::kNumber) return token.text;
  return token.text.substr(std::min(token.text.find_first_not_of('0'), token.text.size() - 1));
}

Interval to_interval(std::span<const Token> tokens) {
  const std::span<const Token> inner = tokens.subspan(1, tokens.size() - 2);
  const auto comma = std::ranges::find(inner, Op::kBracket, &Token::op);
  Interval interval{to_bound({inner.begin(), comma}, tokens.front().text == "[", true),
                    to_bound({comma + 1, inner.end()}, tokens.back().text == "]", false)};
  if (interval.empty()) throw Fault(tokens.front().offset, "the interval is empty");
  return interval;
}

std::size_t index_of(std::span<const std::string> names, const std::string& name, const Token& place,
                     std::string_view complaint) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw Fault(place.offset, fmt::format("{} {}{}", complaint, quote(name), suggestion(name, names)));
  }
  return static_cast<std::size_t>(found - names.begin());
}

std::size_t rule_index(const Neuron& neuron, const Token& label) {
  return index_of(neuron.labels(), to_label(label), label, "neuron " + print_name(neuron.name) + " has no rule");
}

Scope scope_of(std::span<const std::string> variables, const Program& program, std::vector<RuleRef>* named) {
  const std::vector<std::string> neurons = program.neuron_names();
  const auto variable = [variables, neurons](const Token& token) {
    if (std::ranges::count(neurons, token.text) > 0 && std::ranges::count(variables, token.text) == 0) {
      throw Fault(token.offset,
                  fmt::format("{0} is a neuron; name one of its rules, as in {0}[0]", print_name(token.text)));
    }
    return variables[index_of(variables, token.text, token, "unknown variable")];
  };
  const auto rule = [&program, neurons, named](const Token& name, const Token& label) {
    const std::size_t neuron = index_of(neurons, name.text, name, "unknown neuron");
    const RuleRef ref{neuron, rule_index(program.neurons[neuron], label)};
    if (named != nullptr && std::ranges::count(*named, ref) == 0) named->push_back(ref);
    return program.rule(ref).formula;
  };
  return {variable, rule};
}

}  // namespace lpcheck::syntax
