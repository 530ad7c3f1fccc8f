#include "grammar/rule_policy/policy_block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "grammar/expression.hpp"
#include "grammar/printer.hpp"
#include "grammar/statements.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr int kMostChoices = 1024;

std::string action_name(std::size_t position) { return fmt::format("a{}", position); }

/// The rules are also run and exported in floating point.
void require_float(const Rational& number, std::size_t place) {
  if (std::abs(number.to_double()) > std::numeric_limits<float>::max())
    throw syntax::Fault(place, "a number here is too large for float32");
}

void require_floats(const Linear& sum, std::size_t place) {
  require_float(sum.constant, place);
  for (const Term& term : sum.terms) require_float(term.coefficient, place);
}

class PolicyBlockReader {
 public:
  explicit PolicyBlockReader(const Program& program) : policy_{.states = program.variables()} {
    scope_.variable = [this](const syntax::Token& token) {
      return policy_.states[syntax::index_of(policy_.states, token.text, token, "unknown state")];
    };
  }

  void read_line(StatementReader& reader) {
    if (lacks_action()) {
      read_action(reader);
    } else if (policy_.rules.empty() && policy_.choices == 0 && reader.accept("action")) {
      read_declaration(reader);
    } else {
      read_condition(reader);
    }
    reader.expect_end();
  }

  RulePolicy finish() {
    if (lacks_action())
      throw syntax::Fault(0, "the last rule lacks " + action_name(policy_.rules.back().actions.size()));
    if (!has_else_)
      throw syntax::Fault(0, "a policy must end with an \"else\" rule, so that every state has an action");
    return std::move(policy_);
  }

 private:
  [[nodiscard]] bool lacks_action() const {
    return !policy_.rules.empty() && policy_.rules.back().actions.size() < policy_.action_count();
  }

  void read_declaration(StatementReader& reader) {
    reader.expect(action_name(policy_.limits.size()));
    if (policy_.limits.empty() && reader.accept("of")) {
      const std::size_t place = reader.offset();
      const Rational count = syntax::to_number(reader.arithmetic());
      if (count != count.floor() || count < 2 || count > kMostChoices)
        throw syntax::Fault(place, fmt::format("expected the number of choices, from 2 to {}", kMostChoices));
      policy_.choices = static_cast<std::size_t>(count.to_double());
      return;
    }
    Interval& limits = policy_.limits.emplace_back();
    if (!reader.accept("in")) return;
    const std::size_t place = reader.offset();
    limits = reader.interval();
    for (const std::optional<Bound>& end : {limits.low, limits.high}) {
      if (!end) continue;
      if (!end->closed) throw syntax::Fault(place, "an action is clipped to its limits, so write them with [ and ]");
      require_float(end->value, place);
    }
  }

  void read_condition(StatementReader& reader) {
    if (policy_.action_count() == 0) reader.fail("\"action a0 in [LOW, HIGH]\" or \"action a0 of CHOICES\"");
    if (has_else_) reader.fail("\"}\" after the \"else\" rule");
    if (policy_.rules.size() == kMostPolicyRules)
      throw syntax::Fault(reader.offset(), fmt::format("more than {} rules", kMostPolicyRules));
    const bool is_first = policy_.rules.empty();
    RulePolicy::Rule& rule = policy_.rules.emplace_back();
    has_else_ = reader.accept("else");
    if (has_else_) return;
    if (!reader.accept(is_first ? "if" : "elif")) reader.fail(is_first ? "\"if\"" : "\"elif\" or \"else\"");
    const std::size_t place = reader.offset();
    rule.condition = syntax::to_formula(reader.formula(), scope_);
    for_each_atom(rule.condition, [&](const Atom& atom) { require_floats(atom.normalised().difference(), place); });
  }

  void read_action(StatementReader& reader) {
    std::vector<Linear>& actions = policy_.rules.back().actions;
    reader.expect(action_name(actions.size()));
    reader.expect("=");
    const std::size_t place = reader.offset();
    const Linear& value = actions.emplace_back(syntax::to_linear(reader.arithmetic(), scope_));
    require_floats(value, place);
    const Rational& choice = value.constant;
    const bool is_choice =
        value.terms.empty() && choice == choice.floor() && choice >= 0 && choice < Rational::of_count(policy_.choices);
    if (policy_.choices > 0 && !is_choice)
      throw syntax::Fault(place, fmt::format("expected a choice, from 0 to {}", policy_.choices - 1));
  }

  RulePolicy policy_;
  syntax::Scope scope_;
  bool has_else_ = false;
};

std::string assignment(std::size_t action, const Linear& value) {
  std::string equation = print(comparison({Linear::of(action_name(action)), Relation::kEqual, value}));
  return equation.erase(equation.find('='), 1);
}

}  // namespace

std::optional<RulePolicy> read_policy_block(const Program& program, std::string_view file) {
  const Statement* block = only_statement(program, "policy", file);
  if (block == nullptr) return std::nullopt;
  read_statement(*block, file, [&](StatementReader& reader) {
    if (program.states.empty())
      throw syntax::Fault(reader.offset(), "a policy needs a state line for each of its inputs");
    reader.expect("policy");
    reader.expect("{");
    reader.expect_end();
  });
  PolicyBlockReader lines(program);
  for (const Statement& line : block->body)
    read_statement(line, file, [&](StatementReader& reader) { lines.read_line(reader); });
  RulePolicy policy;
  read_statement({"}", block->closing}, file, [&](const StatementReader& /*reader*/) { policy = lines.finish(); });
  return policy;
}

void check_policy_block(const Program& program, std::string_view file) { read_policy_block(program, file); }

Program program_of(const RulePolicy& policy) {
  Program program;
  for (const std::string& name : policy.states) program.states.push_back({name});
  std::vector<Statement>& lines = program.statements.emplace_back(Statement{"policy {"}).body;
  if (policy.choices > 0) lines.push_back({fmt::format("  action a0 of {}", policy.choices)});
  for (std::size_t a = 0; a < policy.limits.size(); ++a) {
    const Interval& limits = policy.limits[a];
    lines.push_back({"  action " + action_name(a) + (limits.low || limits.high ? " in " + print(limits) : "")});
  }
  for (const RulePolicy::Rule& rule : policy.rules) {
    const std::string condition = print(rule.condition);
    if (&rule != &policy.rules.back()) {
      lines.push_back({(&rule == policy.rules.data() ? "  if " : "  elif ") + condition});
    } else {
      lines.push_back({"  else", {.comment_after = rule.condition == constant(true) ? "" : "# " + condition}});
    }
    for (std::size_t a = 0; a < rule.actions.size(); ++a) lines.push_back({"    " + assignment(a, rule.actions[a])});
  }
  return program;
}

}  // namespace lpcheck
